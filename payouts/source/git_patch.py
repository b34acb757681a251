"""Writes patches that `git apply` takes."""

import hashlib
import os
import re
import zlib
from base64 import b85encode
from collections.abc import Iterable, Iterator
from contextlib import suppress
from difflib import unified_diff
from string import ascii_lowercase, ascii_uppercase

from arena.files.tree import LINK, File, Tree, changed_paths
from arena.store.snapshots import MAX_DIFF_BYTES

NO_NEWLINE = "\\ No newline at end of file"
LENGTHS = f" {ascii_uppercase}{ascii_lowercase}"  # a line of a binary patch starts with its number of bytes


def patch_of(path: str, old: str | None, new: str | None) -> str:
    """Writes a patch that replaces the whole text of a file. None stands for no file.

    The ids of imported tasks hash this text, so it must not change.
    """
    before, after = _lines(old or ""), _lines(new or "")
    body = _joined([*(f"-{line}" for line in before), *(f"+{line}" for line in after)])
    a, b = "/dev/null" if old is None else f"a/{path}", "/dev/null" if new is None else f"b/{path}"
    change = "new" if old is None else "deleted" if new is None else None
    header = f"diff --git a/{path} b/{path}\n{change} file mode 100644\n" if change else ""
    first, second = (f"{min(len(side), 1)},{len(side)}" for side in (before, after))
    return header + (f"--- {a}\n+++ {b}\n@@ -{first} +{second} @@\n{body}" if body else "")


def git_patch(before: Tree, after: Tree) -> str:
    """Writes the changes between two trees. The patch is always valid UTF-8."""
    parts: list[str] = []
    for path in changed_paths(before, after):
        old, new = before.get(path), after.get(path)
        changes_type = old and new and (old.mode == LINK) != (new.mode == LINK)
        for pair in [(old, None), (None, new)] if changes_type else [(old, new)]:
            parts += _file_patch(path, *pair)
    return "".join(parts)


def _file_patch(path: str, old: File | None, new: File | None) -> Iterator[str]:
    a, b = _quoted(f"a/{path}"), _quoted(f"b/{path}")
    yield f"diff --git {a} {b}\n"
    if old and new:
        yield f"old mode {old.mode:o}\nnew mode {new.mode:o}\n" if old.mode != new.mode else ""
    else:
        yield "".join(f"{what} file mode {f.mode:o}\n" for what, f in (("deleted", old), ("new", new)) if f)
    contents = [file.data if file else b"" for file in (old, new)]
    if old and new and old.data == new.data:
        return
    yield f"index {_blob_id(old)}..{_blob_id(new)}\n"
    if max(map(len, contents)) <= MAX_DIFF_BYTES and not any(b"\0" in data for data in contents):
        with suppress(UnicodeDecodeError):
            before, after = (_lines(data.decode()) for data in contents)
            tab = "\t" if " " in path else ""  # without it, `patch` takes the rest of the name for a date
            names = a + tab if old else "/dev/null", b + tab if new else "/dev/null"
            yield _joined(unified_diff(before, after, *names))
            return
    packed = zlib.compress(contents[1])
    yield f"GIT binary patch\nliteral {len(contents[1])}\n"
    for start in range(0, len(packed), len(LENGTHS) - 1):
        chunk = packed[start : start + len(LENGTHS) - 1]
        yield f"{LENGTHS[len(chunk)]}{b85encode(chunk, pad=True).decode()}\n"
    yield "\n"


def _lines(text: str) -> list[str]:
    """Splits only at \\n, as git does."""
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def _joined(lines: Iterable[str]) -> str:
    return "".join(line if line.endswith("\n") else f"{line}\n{NO_NEWLINE}\n" for line in lines)


def _blob_id(file: File | None) -> str:
    return hashlib.sha1(b"blob %d\0%b" % (len(file.data), file.data)).hexdigest() if file else "0" * 40


def _quoted(path: str) -> str:
    escaped = re.sub(rb'[^ -~]|["\\]', lambda byte: b"\\%03o" % ord(byte[0]), os.fsencode(path)).decode()
    return path if escaped == path else f'"{escaped}"'
