"""Finds what makes a task unfair: a brief that quotes the fix, or tests that need an unstated name."""

import ast
import collections
import datetime
import io
import pathlib
import re
from collections.abc import Iterator

from arena.files.tree import Tree, text_of
from payouts.source.python import Definition, imported_names, last_name, parse_python, strings_in
from payouts.source.syntax import declarations, identifiers, parse, properties, strings
from payouts.source.text import bare, changed_source, changed_texts, source_and_tests, squeezed

# A brief has to give the names and the messages that tests need, so lines that only state those don't count.
NOT_LOGIC = re.compile(
    r"""#|//|/?\*|[rbf]?["'`]|@|(import|from|class|def|async def|function|func|fn|export|raise|throw)\b"""
)
CODE = re.compile(r"\w\(|\w\[|[=<>+*/%]|^(return|if|elif|while|for)\b")
DOCSTRING = re.compile(r'""".*?"""', re.DOTALL)
MIN_LINE_LENGTH, MIN_SHARE, MANY_LINES = 8, 0.5, 5
WORD = re.compile(r"[A-Za-z_]\w*")
FLAG = re.compile(r"(?<![\w-])--[a-z][\w-]+")
DECLARED = re.compile(r"\b(?:function|class|def|fn|func|struct|enum|interface|export (?:const|let))\s+(\w+)")
EVERYDAY = (str, bytes, list, dict, set, int, float, type, io.StringIO, pathlib.Path, datetime.datetime)
# A test that uses `.read` or `.name` seldom means an attribute that the solution adds.
COMMON = {name for kind in (*EVERYDAY, re.Match, collections.Counter, Exception) for name in dir(kind)}
MIN_MESSAGE_LENGTH = 8
PLACEHOLDER = re.compile(r"%[-+#\d.]*[a-zA-Z]|\$?\{[^{}]*\}|\\[nt]")


def leaked_lines(brief: str, base: Tree, solved: Tree) -> list[str]:
    """Lists the solution's new lines of logic that the brief quotes, but only if it quotes half or many.

    `solved` is the repository with the solution, or only the files that it changes.
    """
    new: dict[str, str] = {}
    for path, text in changed_source(base, solved).items():
        text = source_and_tests(text, path)[0]
        signatures = (each.signature for each in declarations(parse(text, path)))
        old = bare(" {\n".join([text_of(base, path), *signatures, ""]))
        lines = (line.partition("  #")[0].strip() for line in DOCSTRING.sub("", text).splitlines())
        new |= {bare(line): line for line in lines if _is_logic(line) and bare(line).rstrip(";,") not in old}
    bare_brief = bare(brief)
    quoted = [line for line in new if line in bare_brief]
    enough = len(quoted) >= MANY_LINES or sum(map(len, quoted)) >= MIN_SHARE * sum(map(len, new))
    return [new[line] for line in quoted] if enough else []


def _is_logic(line: str) -> bool:
    return len(bare(line)) >= MIN_LINE_LENGTH and not NOT_LOGIC.match(line) and bool(CODE.search(line))


def narrow_names(brief: str, base: Tree, solved: Tree, hidden: Tree) -> list[str]:
    """Lists what the solution adds and the tests need, but neither the brief nor the repository has.

    `solved` is the repository with the solution, or only the files that it changes. Tests that the
    solution changes count as hidden ones.
    """
    not_tests, unseen = changed_source(base, solved), changed_texts(base, hidden)
    source = {path: text for path, text in not_tests.items() if path not in hidden}
    tests = {path: text for path, text in changed_texts(base, solved).items() if path not in not_tests}
    tests |= {p: text for p, text in unseen.items() if text not in source.values()}  # not a copy of the fix
    for path, text in source.items():
        source[path], tests[f"inline/{path}"] = source_and_tests(text, path)
    offered, said, read, templates = set[str](), set[str](), set[str](), set[str]()
    for path, text in source.items():
        module, root = parse_python(text, path), parse(text, path)
        offered |= {*_offered(module)} - COMMON if module else _declared_in(text, path) | properties(root)[0]
        read, templates = read | properties(root)[1], templates | {*strings(root)}
        templates -= {*strings(parse(text_of(base, path), path))}
        offered |= {*FLAG.findall(text), *(() if path in base else WORD.findall(path.rpartition(".")[0]))}
        said |= {*strings_in(module)}
    used, expected, written = set[str](), set[str](), set[str]()
    for path, text in tests.items():
        module, root = parse_python(text, path), parse(text, path)
        own = {*_declared(module)} if module else _declared_in(text, path)
        words = _used(module) if module else identifiers(root) if root else WORD.findall(text)
        used |= {*words, *FLAG.findall(text)} - own
        offered |= read & properties(root)[0]  # these are options that the tests pass, and the solution reads
        expected, written = expected | {*(_expected(module) if module else ())}, written | {*strings(root)}

    given = [squeezed(brief).encode(errors="replace"), "\n".join(base).encode(errors="replace")]
    given += [file.data for path, file in base.items() if "node_modules/" not in path]
    names = [name for name in offered & used if not _is_given(name, given, whole=True)]
    messages = {min(a, b, key=len) for a in _messages(said) for b in _messages(expected) if a in b or b in a}
    messages = {text for text in messages if not _is_given(text, given, whole=False)}
    for template in _messages(templates, trimmed=False):
        uses = _uses(template, written)
        if uses and not any(_is_given(text, given, whole=False) for text in (template, *uses)):
            messages.add(template)
    return sorted(names) + sorted(messages)


def _declared_in(text: str, path: str) -> set[str]:
    root = parse(text, path)
    return {each.name for each in declarations(root)} if root else {*DECLARED.findall(text)}


def _uses(template: str, written: set[str]) -> list[str]:
    """Lists the tests' strings that are a part of a message, or the message with its placeholders filled."""
    pieces = [piece.strip() for piece in PLACEHOLDER.split(template)]
    is_filled = re.compile(".*".join(map(re.escape, pieces))).search
    return [text for text in _messages(written, trimmed=False) if is_filled(text) or text in template]


def _is_given(text: str, given: list[bytes], whole: bool) -> bool:
    data = text.encode(errors="replace")
    pattern = re.compile((rb"(?<!\w)%b(?!\w)" if whole else b"%b") % re.escape(data))
    return any(data in each and pattern.search(each) for each in given)


def _messages(texts: set[str], trimmed: bool = True) -> set[str]:
    tidy = (squeezed(text).strip(" .:,;'\"()^$" * trimmed) for text in texts)
    return {t for t in tidy if len(t) >= MIN_MESSAGE_LENGTH and re.search(r"[a-z]{2} [a-z]{2}", t)}


def _declared(module: ast.Module) -> Iterator[str]:
    """Yields the names that other code can reach. Local variables are not among them."""
    for node in ast.walk(module):
        if isinstance(node, Definition):
            yield node.name
        for statement in node.body if isinstance(node, ast.Module | ast.ClassDef) else ():
            if isinstance(statement, ast.Assign | ast.AnnAssign):
                targets = statement.targets if isinstance(statement, ast.Assign) else [statement.target]
                yield from (target.id for target in targets if isinstance(target, ast.Name))


def _offered(module: ast.Module) -> Iterator[str]:
    yield from _declared(module)
    for node in ast.walk(module):
        match node:
            case ast.arg(name) | ast.Attribute(attr=name, ctx=ast.Store()):
                yield name
    yield from _keys(module)


def _used(module: ast.Module) -> Iterator[str]:
    for node in ast.walk(module):
        match node:
            case ast.Attribute(attr=name) | ast.keyword(arg=str(name)):
                yield name
            case ast.Call(_, arguments) if re.search(r"(attr|patch|object|module)$", last_name(node.func)):
                for argument in arguments[:2]:  # as in getattr(x, "name") and patch("a.b.name")
                    if isinstance(argument, ast.Constant) and isinstance(argument.value, str):
                        yield from argument.value.split(".")
    yield from (*imported_names(module), *_keys(module))


def _keys(module: ast.Module) -> Iterator[str]:
    for node in ast.walk(module):
        match node:
            case ast.Subscript(slice=ast.Constant(str(key))) if key.isidentifier():
                yield key
            case ast.Dict(keys):
                yield from filter(str.isidentifier, strings_in(*keys))


def _expected(module: ast.Module) -> Iterator[str]:
    for node in ast.walk(module):
        match node:
            case ast.Assert(test) | ast.keyword("match", test):
                yield from strings_in(test)
            case ast.Call(function) if last_name(function).startswith(("assert", "parametrize")):
                yield from strings_in(node)
