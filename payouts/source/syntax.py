"""Parses Go, Java, JavaScript, Rust and TypeScript with tree-sitter, and finds things in their trees."""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache
from importlib import import_module
from itertools import takewhile
from typing import NamedTuple

from tree_sitter import Language, Node, Parser

# TypeScript's grammars read JavaScript too.
GRAMMARS = {
    r"\.go$": ("go", "language"),
    r"\.java$": ("java", "language"),
    r"\.rs$": ("rust", "language"),
    r"\.[cm]?ts$": ("typescript", "language_typescript"),
    r"\.([cm]?jsx?|tsx)$": ("typescript", "language_tsx"),
}
# The grammars name their nodes alike, so each of these patterns serves all of them.
DECLARATION = re.compile(
    r"(?!import|\w*parameter|local|namespace)\w*(declara(tion|tor)|definition|signature|_spec|_item|_elem)"
    r"|enum_(variant|constant|assignment)|type_alias|export_specifier"
)
CALLABLE = re.compile(r"function|method|constructor|func_literal|lambda|closure|macro|static_initializer")
STATEMENT = re.compile(
    r"(lexical|variable|var|const|type|field|constant|ambient)_declaration|export_(statement|clause)|var_spec_list"
)
STRING = re.compile(r"(\w+_)?string(_literal)?")
LITERAL = re.compile(r"true|false|number|string|(?!composite|func)\w+_literal|iota")
COMMENT_MARKS = re.compile(r"^[ \t]*(//[/!]?|/\*\*?|\*(?!/)) ?|\s*\*/\s*$", re.MULTILINE)


class Declaration(NamedTuple):
    owner: str  # the type or the object of which it is a member, if any
    name: str
    signature: str  # all of it but its body, and but any value that is computed
    documentation: str


@lru_cache(maxsize=64)
def parse(text: str, path: str) -> Node | None:
    """Returns None unless the file is in one of these languages."""
    for package, function in (grammar for suffix, grammar in GRAMMARS.items() if re.search(suffix, path)):
        language = Language(getattr(import_module(f"tree_sitter_{package}"), function)())
        return Parser(language).parse(text.encode(errors="replace")).root_node
    return None


def source_of(node: Node | None) -> str:
    return (node.text or b"").decode(errors="replace") if node else ""


def field(node: Node, *names: str) -> Node | None:
    return next(filter(None, map(node.child_by_field_name, names)), None)


def below(root: Node | None, stop: Callable[[Node], object] = lambda _: False) -> Iterator[Node]:
    """Yields the nodes below this one, in the order of the text. It skips the inside of a `stop`."""
    pending = root.named_children[::-1] if root else []
    while pending:
        yield (node := pending.pop())
        pending += () if stop(node) else node.named_children[::-1]


def identifiers(root: Node | None) -> set[str]:
    return {source_of(node) for node in below(root) if "identifier" in node.type and not node.child_count}


def strings(root: Node | None) -> list[str]:
    """Lists the string literals, without their quotes."""
    nodes = (node for node in below(root) if STRING.fullmatch(node.type))
    return [re.sub(r"""\A(r#*)?["'`]|["'`]#*\Z|\\(?=["'`])""", "", source_of(node)) for node in nodes]


def properties(root: Node | None) -> tuple[set[str], set[str]]:
    """Returns the properties of objects that the code writes, and those that it reads."""
    written, read = set[str](), set[str]()
    for node in (node for node in below(root) if "property_identifier" in node.type and node.parent):
        assert node.parent
        above = node.parent.parent
        is_assigned = above and above.type == "assignment_expression" and field(above, "left") == node.parent
        is_read = "pattern" in node.type + node.parent.type or node.parent.type == "member_expression"
        (read if is_read and not is_assigned else written).add(source_of(node))
    return written, read


def declarations(root: Node | None) -> Iterator[Declaration]:
    """Yields what other code can reach. Whatever is inside a function is left out."""
    for node in below(root, stop=lambda node: CALLABLE.search(node.type)):
        for name in _names(node):
            statement = _statement(node)
            above = takewhile(lambda each: re.search("comment|attribute", each.type), _before(statement))
            notes = [*above][::-1]
            derived = "".join(f"{text}\n" for text in map(source_of, notes) if text.startswith("#[derive"))
            comments = "\n".join(source_of(each).rstrip() for each in notes if "comment" in each.type)
            signature = derived + _keywords(node) + _head(node).strip().rstrip(";,")
            yield Declaration(_owner(node), name, signature, COMMENT_MARKS.sub("", comments).strip())


def _names(node: Node) -> list[str]:
    if node.type == "impl_item":  # it only adds to the interface if it implements a trait
        return [_type_name(field(node, "type"))] if field(node, "trait") else []
    if node.type == "assignment_expression":  # as in `exports.name =` and `Class.prototype.name =`
        return re.findall(r"\.(\w+)$", source_of(field(node, "left")))
    if node.type == "use_declaration":
        return re.findall(r"(\w+)\s*[,};]", source_of(node)) if source_of(node).startswith("pub") else []
    named = [*node.children_by_field_name("alias")] or node.children_by_field_name("name")
    return [source_of(each) for each in named if each.is_named] if DECLARATION.fullmatch(node.type) else []


def _type_name(node: Node | None) -> str:
    names = (each for each in (node, *below(node)) if each and each.type == "type_identifier")
    return source_of(next(names, None))


def _owner(node: Node) -> str:
    if receiver := field(node, "receiver"):
        return _type_name(receiver)
    above = node.parent
    while above and above.type != "impl_item" and (above.type == "mod_item" or not _names(above)):
        above = above.parent
    return "" if above is None else (_names(above) or [_type_name(field(above, "type"))])[0]


def _statement(node: Node) -> Node:
    """Returns the node that a comment on this declaration would stand before."""
    while node.parent and re.fullmatch(f"{STATEMENT.pattern}|expression_statement", node.parent.type):
        if (before := node.prev_named_sibling) and "comment" in before.type:
            break
        node = node.parent
    return node


def _before(node: Node) -> Iterator[Node]:
    """Yields the siblings that stand right above a node, the nearest first."""
    while (before := node.prev_named_sibling) and before.end_point.row >= node.start_point.row - 1:
        yield (node := before)


def _keywords(node: Node) -> str:
    """Returns the words of the statement that stand before a declaration, such as `export const`."""
    if not (node.parent and STATEMENT.fullmatch(node.parent.type)):
        return ""
    words = takewhile(lambda each: each.type != node.type, node.parent.children)
    own = (source_of(word) for word in words if word.type not in ("(", "{", "comment"))
    return _keywords(node.parent) + "".join(f"{word} " for word in own)


def _head(node: Node) -> str:
    def up_to(part: Node) -> str:
        return (node.text or b"")[: part.start_byte - node.start_byte].decode(errors="replace")

    if node.type in ("type_spec", "type_alias_declaration", "macro_definition"):
        return source_of(node).partition("{")[0]
    if body := field(node, "body"):
        is_block = source_of(body).startswith("{") and node.type != "enum_variant"
        return up_to(body) if is_block else source_of(node)
    value = field(node, "value", "right")
    value = value.named_children[0] if value and value.type == "expression_list" else value
    if value is None or (LITERAL.fullmatch(value.type) and "\n" not in source_of(value)):
        return source_of(node)
    rest = "(...)" if field(value, "arguments") else "..."
    return up_to(field(value, "body", "arguments") or value) + rest
