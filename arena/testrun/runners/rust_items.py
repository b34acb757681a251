"""Finds the tests that are inside a Rust source file, and exchanges them for those of another version."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from tree_sitter import Node

IS_TEST = re.compile(rb"#\[\s*(\w+::)*(test|rstest|test_case)\b")
ONLY_IN_TESTS = re.compile(rb"#\[\s*cfg\(\s*(test\s*\)|all\((\s*test\b|[^()]*,\s*test\b))")
MAX_DEPTH = 20  # of modules inside modules
MAX_PATH = 200  # of an import, in bytes


class Item(NamedTuple):
    key: bytes  # the same item has the same key in every version of a file
    start: int  # where its attributes begin
    end: int
    role: str  # "test", "helper" for other code that only tests are compiled with, or "source"
    body: "Node | None"  # the block of a module
    names: dict[bytes, bytes]  # the names that it binds, each with its path if it is imported


def with_tests_of(source: str, reference: str) -> str:
    """Returns the source with the reference's tests in place of its own."""
    if "test" not in source and "test" not in reference:
        return source
    own, wanted = source.encode(), reference.encode()
    return _merge(own, _parse(own), wanted, _parse(wanted), 0).decode()


def _parse(source: bytes) -> "Node":
    import tree_sitter_rust  # only a Rust task pays for these imports
    from tree_sitter import Language, Parser

    return Parser(Language(tree_sitter_rust.language())).parse(source).root_node


def _merge(own: bytes, block: "Node", reference: bytes, theirs: "Node | None", depth: int) -> bytes:
    """Returns the text of a file, or of a module's block, with its tests exchanged."""
    wanted = [*_items(reference, theirs)] if theirs else []
    missing = [item for item in wanted if item.role != "source"]
    # Source that has `cfg(not(test))` or `cfg(any(test, ...))` may need its own items for `cfg(test)`.
    keeps_helpers = bool(re.search(rb"\b(not|any)\([^()]*\btest\b", own))
    parts, at, end = [], block.start_byte if depth else 0, block.end_byte - 1 if depth else len(own)
    for item in _items(own, block):
        if item.role == "source" and item.body and depth < MAX_DEPTH:
            same = next((each.body for each in wanted if each.key == item.key), None)
            parts += [own[at : item.body.start_byte], _merge(own, item.body, reference, same, depth + 1)]
        elif item.role == "source":
            continue
        elif match := next((each for each in missing if each.key == item.key), None):
            missing.remove(match)
            parts += [own[at : item.start], reference[match.start : match.end]]
        else:
            parts.append(own[at : item.end if item.role == "helper" and keeps_helpers else item.start])
        at = item.end
    added = [b"\n" + reference[item.start : item.end] + b"\n" for item in missing]
    if theirs and (
        tests := b"".join(reference[item.start : item.end] for item in wanted if item.role == "test")
    ):
        kept = [item for item in _items(own, block) if item.role == "source" or keeps_helpers]
        added += _lost_imports(tests, [item for item in wanted if item.role == "source"], kept)
    return b"".join([*parts, own[at:end], *added, own[end : block.end_byte]])


def _lost_imports(tests: bytes, wanted: list[Item], kept: list[Item]) -> Iterator[bytes]:
    """Yields the imports that the tests get from the module around them, but that its fix no longer needs."""
    bound = {name for item in kept for name in item.names}
    for name, path in (each for item in wanted for each in item.names.items() if each[1]):
        is_standard = path.startswith((b"std::", b"core::"))  # it may be a trait, which the tests never name
        if name not in bound and (is_standard or re.search(rb"\b%s\b" % re.escape(name), tests)):
            yield b"\n#[cfg(test)]\n#[allow(unused_imports)]\nuse %s;\n" % path


def _imports(node: "Node", prefix: bytes = b"") -> Iterator[tuple[bytes, bytes]]:
    """Yields each name that a `use` binds, with a path that imports only that name."""
    text, path = node.text or b"", node.child_by_field_name("path")
    if node.type in ("use_declaration", "use_list", "scoped_use_list"):
        prefix += (path.text or b"") + b"::" if path else b""
        for child in node.named_children if len(prefix) < MAX_PATH else ():
            yield from _imports(child, prefix) if child != path else ()
    elif node.type in ("identifier", "scoped_identifier", "use_as_clause", "self"):
        whole = (prefix + text).removesuffix(b"::self")
        yield re.split(rb"::|\s", whole)[-1], whole


def _items(source: bytes, block: "Node") -> Iterator[Item]:
    start, attributes = None, b""
    for node in block.named_children:
        text = source[node.start_byte : node.end_byte]
        if node.type == "attribute_item" or text.startswith(b"///"):
            start = node.start_byte if start is None else start
            attributes = attributes + text * text.startswith(b"#")
        elif not node.type.endswith("comment"):
            name, is_module = node.child_by_field_name("name"), node.type == "mod_item"
            key = source[name.start_byte : name.end_byte] if name else text.partition(b"{")[0]
            role = "helper" if ONLY_IN_TESTS.search(attributes) else "source"
            role = "test" if IS_TEST.search(attributes) or (role == "helper" and is_module) else role
            body = node.child_by_field_name("body") if is_module else None
            names = dict(_imports(node)) if node.type == "use_declaration" else {key: b""}
            first = node.start_byte if start is None else start
            yield Item(node.type.encode() + key, first, node.end_byte, role, body, names)
            start, attributes = None, b""
