"""Turns a script into a tree. A node is a tuple of its kind and its parts, and a block is a list of nodes."""

import re

TOKEN = re.compile(r'#.*|"[^"]*"|\d+\.\d+|\w+|[=!<>]=|\.\.|\S')
CONSTANTS = {"nil": None, "true": True, "false": False}
LEVELS = [("or",), ("and",), ("not",), ("==", "!=", "<", "<=", ">", ">="), ("+", "-"), ("*", "/", "%")]


def parse(source: str) -> list[tuple]:
    parser = Parser(f"{{{source}\n}}")
    return parser.block()


class Parser:
    def __init__(self, source: str) -> None:
        self.tokens = ["", *(token for token in reversed(TOKEN.findall(source)) if token[0] != "#")]

    def accept(self, *tokens: str) -> str | None:
        return self.tokens.pop() if self.tokens[-1] in tokens else None

    def expect(self, token: str, value=None):
        """Skips the token, and returns `value`."""
        if not self.accept(token):
            raise SyntaxError(f"expected {token}, and found {self.tokens[-1]!r}")
        return value

    def listed(self, item, end: str) -> list:
        items = []
        while not self.accept(end):
            items.append(item())
            if self.tokens[-1] != end:
                self.expect(",")
        return items

    def bracketed(self, item):
        self.expect("(")
        return self.expect(")", item())

    def block(self) -> list[tuple]:
        self.expect("{")
        statements = []
        while not self.accept("}"):
            statements.append(self.statement())
        return statements

    def statement(self) -> tuple:
        if self.tokens[-1] == "{":
            return ("block", self.block())
        if self.accept("let"):
            name = self.expect("=", self.tokens.pop())
            return self.expect(";", ("let", name, self.expression()))
        if self.accept("fn"):
            return ("let", self.tokens.pop(), self.function())
        if self.accept("class"):
            name, parent = self.tokens.pop(), self.accept("<") and ("name", self.tokens.pop())
            return ("let", name, ("class", parent, [method[1:] for method in self.block()]))
        if self.accept("if"):
            condition, then = self.bracketed(self.expression), self.block()
            if not self.accept("else"):
                return ("if", condition, then, [])
            return ("if", condition, then, [self.statement()] if self.tokens[-1] == "if" else self.block())
        if self.accept("while"):
            return ("while", self.bracketed(self.expression), self.block())
        if self.accept("for"):
            return ("for", *self.bracketed(self.loop), self.block())
        if self.accept("try"):
            return ("try", self.expect("catch", self.block()), self.bracketed(self.tokens.pop), self.block())
        if word := self.accept("break", "continue"):
            return self.expect(";", (word,))
        if word := self.accept("return", "throw"):
            return self.expect(
                ";", (word, ("constant", None) if self.tokens[-1] == ";" else self.expression())
            )
        target = self.expression()
        if self.accept("="):
            return self.expect(";", (f"set_{target[0]}", *target[1:], self.expression()))
        return self.expect(";", ("evaluate", target))

    def loop(self) -> tuple:
        return (
            self.expect("in", self.tokens.pop()),
            self.expression(),
            self.accept("..") and self.expression(),
        )

    def function(self) -> tuple:
        self.expect("(")
        return ("function", self.listed(self.tokens.pop, ")"), self.block())

    def expression(self, level: int = 0) -> tuple:
        if level == len(LEVELS):
            return ("negate", self.expression(level)) if self.accept("-") else self.suffixes(self.atom())
        if LEVELS[level] == ("not",):
            return ("not", self.expression(level)) if self.accept("not") else self.expression(level + 1)
        left = self.expression(level + 1)
        while operator := self.accept(*LEVELS[level]):
            right = self.expression(level + 1)
            left = (operator, left, right) if operator.isalpha() else ("binary", operator, left, right)
        return left

    def suffixes(self, node: tuple) -> tuple:
        while token := self.accept("(", "[", "."):
            if token == "(":
                node = ("call", node, self.listed(self.expression, ")"))
            elif token == "[":
                node = self.expect("]", ("index", node, self.expression()))
            else:
                node = ("field", node, self.tokens.pop())
        return node

    def atom(self) -> tuple:
        token = self.tokens.pop()
        if token == "(":
            return self.expect(")", self.expression())
        if token == "[":
            return ("list", self.listed(self.expression, "]"))
        if token == "{":
            return ("map", self.listed(lambda: (self.expect(":", self.expression()), self.expression()), "}"))
        if token == "fn":
            return self.function()
        if token[0] == '"':
            return ("constant", token[1:-1])
        if token[0].isdigit():
            return ("constant", float(token) if "." in token else int(token))
        return ("constant", CONSTANTS[token]) if token in CONSTANTS else ("name", token)
