"""Walks the tree. `EVALUATE` has a function for each kind of node.

A statement returns None, or else a signal that ends the blocks around it: BREAK, CONTINUE, or a list that
holds the value of a `return`.
"""

from pebble.values import (
    NUMBERS,
    OPERATORS,
    Builtin,
    Class,
    Function,
    Object,
    Thrown,
    checked,
    get_item,
    set_item,
)

BREAK, CONTINUE = "break", "continue"


class Scope:
    def __init__(self, variables: dict, parent: "Scope | None") -> None:
        self.variables, self.parent = variables, parent


def evaluate(node: tuple, scope: Scope):
    return EVALUATE[node[0]](node, scope)


def is_true(value) -> bool:
    return value is not None and value is not False


def run_block(statements: list[tuple], parent: Scope, variables: dict | None = None):
    scope = Scope(variables or {}, parent)
    for statement in statements:
        if signal := EVALUATE[statement[0]](statement, scope):
            return signal
    return None


def call(callee, arguments: list):
    if type(callee) is Function:
        _check_count(len(callee.parameters), arguments)
        signal = run_block(callee.body, callee.scope, dict(zip(callee.parameters, arguments, strict=True)))
        return signal[0] if signal else None
    if type(callee) is Builtin:
        _check_count(callee.arity, arguments)
        return callee.function(*arguments)
    made = Object(checked(callee, Class))
    if "init" in callee.methods:
        call(_bound(callee.methods["init"], made), arguments)
    else:
        _check_count(0, arguments)
    return made


def _check_count(count: int, arguments: list) -> None:
    if len(arguments) != count:
        raise Thrown("wrong number of arguments")


def _bound(method: Function, this: Object) -> Function:
    return Function(method.parameters, method.body, Scope({"this": this}, method.scope))


def _name(node, scope):
    while node[1] not in scope.variables:
        scope = scope.parent
    return scope.variables[node[1]]


def _field(node, scope):
    this, name = checked(evaluate(node[1], scope), Object), node[2]
    if name in this.fields:
        return this.fields[name]
    if name not in this.of.methods:
        raise Thrown("no such field")
    return _bound(this.of.methods[name], this)


def _class(node, scope):
    inherited = checked(evaluate(node[1], scope), Class).methods if node[1] else {}
    return Class(inherited | {name: evaluate(function, scope) for name, function in node[2]})


def _map(node, scope):
    pairs = [(evaluate(key, scope), evaluate(value, scope)) for key, value in node[1]]
    return {checked(key, int, str): value for key, value in pairs}


def _and(node, scope):
    return evaluate(node[2], scope) if is_true(left := evaluate(node[1], scope)) else left


def _or(node, scope):
    return left if is_true(left := evaluate(node[1], scope)) else evaluate(node[2], scope)


def _let(node, scope):
    scope.variables[node[1]] = evaluate(node[2], scope)


def _set_name(node, scope):
    value = evaluate(node[2], scope)
    while node[1] not in scope.variables:
        scope = scope.parent
    scope.variables[node[1]] = value


def _set_index(node, scope):
    set_item(evaluate(node[1], scope), evaluate(node[2], scope), evaluate(node[3], scope))


def _set_field(node, scope):
    this, value = evaluate(node[1], scope), evaluate(node[3], scope)
    checked(this, Object).fields[node[2]] = value


def _evaluate(node, scope):
    evaluate(node[1], scope)


def _if(node, scope):
    branch = node[2] if is_true(evaluate(node[1], scope)) else node[3]
    return run_block(branch, scope) if branch else None


def _while(node, scope):
    while is_true(evaluate(node[1], scope)):
        if (signal := run_block(node[2], scope)) and signal is not CONTINUE:
            return None if signal is BREAK else signal
    return None


def _for(node, scope):
    _, name, first, end, body = node
    first, last = evaluate(first, scope), end and evaluate(end, scope)
    for item in range(checked(first, int), checked(last, int)) if end else list(checked(first, list)):
        if (signal := run_block(body, scope, {name: item})) and signal is not CONTINUE:
            return None if signal is BREAK else signal
    return None


def _throw(node, scope):
    raise Thrown(evaluate(node[1], scope))


def _try(node, scope):
    try:
        return run_block(node[1], scope)
    except Thrown as thrown:
        return run_block(node[3], scope, {node[2]: thrown.args[0]})


EVALUATE = {
    "constant": lambda node, scope: node[1],
    "name": _name,
    "binary": lambda node, scope: OPERATORS[node[1]](evaluate(node[2], scope), evaluate(node[3], scope)),
    "negate": lambda node, scope: -checked(evaluate(node[1], scope), *NUMBERS),
    "not": lambda node, scope: not is_true(evaluate(node[1], scope)),
    "and": _and,
    "or": _or,
    "call": lambda node, scope: call(evaluate(node[1], scope), [evaluate(each, scope) for each in node[2]]),
    "index": lambda node, scope: get_item(evaluate(node[1], scope), evaluate(node[2], scope)),
    "field": _field,
    "list": lambda node, scope: [evaluate(each, scope) for each in node[1]],
    "map": _map,
    "function": lambda node, scope: Function(node[1], node[2], scope),
    "class": _class,
    "let": _let,
    "set_name": _set_name,
    "set_index": _set_index,
    "set_field": _set_field,
    "evaluate": _evaluate,
    "block": lambda node, scope: run_block(node[1], scope),
    "if": _if,
    "while": _while,
    "for": _for,
    "break": lambda node, scope: BREAK,
    "continue": lambda node, scope: CONTINUE,
    "return": lambda node, scope: [evaluate(node[1], scope)],
    "throw": _throw,
    "try": _try,
}
