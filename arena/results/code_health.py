"""Whether code rots: size, duplication and erosion, for every snapshot that played a round."""

import json
import re
import subprocess
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import cache
from pathlib import PurePosixPath
from subprocess import DEVNULL, PIPE
from typing import Any

import polars as pl
from sqlalchemy import Select, String, cast, select
from sqlmodel import Session, col

from arena.errors import InfrastructureError
from arena.files.tree import LINK
from arena.store.database import Store, insert_new
from arena.store.snapshots import Manifest, load_blobs, load_manifest
from arena.store.tables import HealthRow, MatchRow, RoundRow

CLONE_LINES = 6  # the shortest run of lines that counts as a copy
MAX_SOURCE_BYTES = 2**19  # of one file
FILE_SECONDS = 3.0  # of CPU, to parse one
MAX_FAILURES = 5  # files that stop the parser, before the rest of a snapshot is given up
CHUNK = 100  # snapshots measured in one transaction
WORDY = re.compile(r"\w")

Key = tuple[str, str]  # a file's blob, and its suffix


@dataclass(frozen=True)
class Source:
    lines: int
    mass: float
    complex_mass: float
    hashes: list[int]  # of the lines that could be copied


def stored_health(store: Store, match_id: str | None = None) -> pl.DataFrame:
    """A row for each side of each stored round, of one match or of all. Round 0 is the start.

    It only reads: the figures of a snapshot that is not measured yet are null. `age` counts the rounds in
    which the code has been edited, which on a ladder go on from rung to rung. A fixed opponent has none.
    """
    query: Select[*tuple[Any, ...]] = select(
        col(RoundRow.match_id),
        col(RoundRow.number).label("round"),
        cast(col(RoundRow.snapshots), String).label("snapshot_id"),
        col(MatchRow.rung),
        col(MatchRow.rounds),
    ).join(MatchRow)
    below = (pl.col("rung").fill_null(1) - 1) * pl.col("rounds")
    age = pl.when(pl.col("rung").is_null() | (pl.col("side") == 0)).then(below + pl.col("round"))
    played = (
        store.frame(query.where(col(RoundRow.match_id) == match_id) if match_id else query)
        .with_columns(pl.col("snapshot_id").str.json_decode(pl.List(pl.String)))
        .with_columns(side=pl.int_ranges(pl.col("snapshot_id").list.len()))
        .explode("side", "snapshot_id")
        .select("match_id", "side", "round", age.alias("age"), "snapshot_id")
    )
    figures = select(*(getattr(HealthRow, name) for name in HealthRow.model_fields))
    if match_id:
        figures = figures.where(col(HealthRow.snapshot_id).in_(played["snapshot_id"].to_list()))
    return played.join(store.frame(figures), on="snapshot_id", how="left").sort("match_id", "side", "round")


def unmeasured(store: Store) -> list[str]:
    """In order of descent, so that neighbours share most of their files."""
    missing = stored_health(store).filter(pl.col("files").is_null())
    return missing["snapshot_id"].unique(maintain_order=True).to_list()


def record_health(store: Store, snapshot_ids: Sequence[str]) -> None:
    for start in range(0, len(snapshot_ids), CHUNK):
        with store.session() as session:
            rows = list(_measure(session, snapshot_ids[start : start + CHUNK]))
        with store.session() as session:
            insert_new(session, rows)


def _measure(session: Session, snapshot_ids: Sequence[str]) -> Iterator[HealthRow]:
    sizes, sources = dict[str, int](), dict[Key, Source | None]()
    with closing(Parser()) as parser:
        for id in snapshot_ids:
            manifest = load_manifest(session, id)
            keys = _source_keys(manifest)
            unread = {blob for _, blob in manifest.values()} - sizes.keys()
            blobs = load_blobs(session, unread | {key[0] for key in keys if key not in sources})
            sizes |= {blob: len(data) for blob, data in blobs.items()}
            give_up_at = parser.failures + MAX_FAILURES
            for key in keys:
                if key not in sources and parser.failures < give_up_at:
                    sources[key] = parser.parse(key[1], blobs[key[0]])
            parsed = [source for key in keys if (source := sources.get(key))]
            mass = sum(source.mass for source in parsed)
            yield HealthRow(
                snapshot_id=id,
                files=len(manifest),
                size=sum(sizes[blob] for _, blob in manifest.values()),
                lines=sum(source.lines for source in parsed),
                duplication=duplication([source.hashes for source in parsed]),
                erosion=sum(source.complex_mass for source in parsed) / mass if mass else None,
                unparsed=len(keys) - len(parsed),
            )


def _source_keys(manifest: Manifest) -> list[Key]:
    files = ((blob, PurePosixPath(path).suffix) for path, (mode, blob) in manifest.items() if mode != LINK)
    return [(blob, suffix) for blob, suffix in files if suffix[1:].isalnum() and _is_source(suffix)]


@cache
def _is_source(suffix: str) -> bool:
    # Not from `lizard` itself, whose import puts the running script's folder first on sys.path.
    from lizard_languages import get_reader_for  # type: ignore[import-untyped]

    return get_reader_for(f"file{suffix}") is not None


def duplication(files: Sequence[Sequence[int]]) -> float | None:
    """The share of lines that lie in a run that occurs more than once."""
    runs = [[hash(tuple(f[at : at + CLONE_LINES])) for at in range(len(f) - CLONE_LINES + 1)] for f in files]
    counts = Counter(run for file in runs for run in file)
    copied = sum(
        len({at + step for at, run in enumerate(file) if counts[run] > 1 for step in range(CLONE_LINES)})
        for file in runs
    )
    return copied / total if (total := sum(map(len, files))) else None


class Parser:
    """The measuring program, started again whenever a file has been the end of it."""

    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self.failures = 0

    def parse(self, suffix: str, data: bytes) -> Source | None:
        if len(data) > MAX_SOURCE_BYTES:
            return None
        text, process = data.decode("utf-8-sig", errors="replace"), self._process or self._start()
        assert process.stdin and process.stdout
        process.stdin.write(json.dumps([f"file{suffix}", text]).encode() + b"\n")
        process.stdin.flush()
        if not (answer := process.stdout.readline()):
            self.failures += 1
            self.close()
            return None
        lines = (line.strip() for line in text.splitlines())
        hashes = [hash(line) for line in lines if WORDY.search(line) and not line.startswith(("#", "//"))]
        count, mass, complex_mass = json.loads(answer)
        return Source(count, mass, complex_mass, hashes)

    def _start(self) -> "subprocess.Popen[bytes]":
        command = [sys.executable, "-P", "-m", "arena.results.lizard_worker", str(FILE_SECONDS)]
        self._process = process = subprocess.Popen(command, stdin=PIPE, stdout=PIPE, stderr=DEVNULL)
        if not (process.stdout and process.stdout.readline()):
            raise InfrastructureError("The program that measures code did not start.")
        return process

    def close(self) -> None:
        if self._process:
            self._process.communicate()
            self._process = None
