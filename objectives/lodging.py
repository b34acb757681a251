"""Bots' sandboxes. Starting one costs more than a quick game, so each process keeps those that it used last.

A sandbox only ever holds one codebase, and is kept only while no file in it has changed.
"""

import atexit
from collections.abc import Hashable, Iterator
from contextlib import closing, contextmanager, suppress
from threading import Lock

from arena.errors import SandboxError
from arena.files import Tree, tree_id
from arena.processes import own_core
from arena.sandbox.guest.channel import encode
from arena.sandbox.guest.link import GuestLost, Link
from arena.sandbox.guest.trees import pack
from arena.sandbox.interface import WORKSPACE, Sandbox, Spec, share_code
from objectives.kit.bot import HOST, Bot
from objectives.kit.spar import MEMORY_MB

BOT_SPEC = Spec(memory_mb=MEMORY_MB, disk_mb=512, processes=64, shared=share_code("objectives/kit"))
MAX_IDLE = 8
MAX_IDLE_BYTES = 16 * 2**20  # of one codebase, as a sandbox keeps its files in memory

_idle: dict[Link, Hashable] = {}  # with what each holds, the longest idle first
_lock = Lock()


@contextmanager
def lodge(sandbox: Sandbox, codebase: Tree) -> Iterator[Bot]:
    contents = sandbox, tree_id(codebase)
    with closing(Bot(lambda: _take(contents) or _start(sandbox, codebase), WORKSPACE)) as bot:
        yield bot
        size = sum(len(file.data) + 4096 for file in codebase.values())
        if size <= MAX_IDLE_BYTES and (link := bot.leave()):
            with _lock:
                _idle[link] = contents
            close_idle(keep=MAX_IDLE)


@atexit.register
def close_idle(keep: int = 0) -> None:
    with _lock:
        surplus = list(_idle)[: max(len(_idle) - keep, 0)]
        for link in surplus:
            del _idle[link]
    for link in surplus:
        link.close()


def _take(contents: Hashable) -> Link | None:
    with _lock:
        if (link := next((link for link, held in _idle.items() if held == contents), None)) is None:
            return None
        del _idle[link]
    with suppress(GuestLost):  # one that died while idle is not held against the bot
        link.ask(b"e")
        return link
    return None


def _start(sandbox: Sandbox, codebase: Tree) -> Link:
    link = sandbox.start(HOST, BOT_SPEC)
    try:
        if (core := own_core()) is not None:  # a game then stays there, as waking another core is dear
            link.ask(b"k", b"%d" % core)
        link.ask(b"p", encode(*pack(codebase)))
    except GuestLost as error:
        raise SandboxError(f"A bot's sandbox was lost: {error}") from None
    return link
