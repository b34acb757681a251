"""Measures the size, duplication and erosion of every snapshot that played a round."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import cache
from pathlib import PurePosixPath
from typing import Any

import polars as pl
from sqlalchemy import Select, String, cast, select
from sqlmodel import Session, col

from arena.files.tree import LINK, Manifest
from arena.processes import CappedWorkers
from arena.results.table import IS_ENTRANT, ROUNDS_BELOW
from arena.store.database import Store, insert_new
from arena.store.snapshots import load_blobs, load_manifest
from arena.store.tables import COUNTED_ROUND, HealthRow, MatchRow, RoundRow

CLONE_LINES = 6  # the shortest run of lines that counts as a copy
MAX_SOURCE_BYTES = 2**19  # a larger file is not parsed
FILE_SECONDS = 3.0  # the CPU time for parsing one file
MAX_FAILURES = 5  # after this many files have stopped the parser, the rest of a snapshot is skipped
CHUNK = 100  # snapshots measured in one transaction
WORD = re.compile(r"\w")

Key = tuple[str, str]  # a file's blob, and its suffix


@dataclass(frozen=True)
class Source:
    lines: int
    mass: float
    complex_mass: float
    hashes: list[int]  # one for each line that could be a copy


def stored_health(store: Store, match_id: str | None = None) -> pl.DataFrame:
    """Returns a row for each side of each stored round, of one match or of all. Round 0 is the start.

    It only reads: the figures of a snapshot that is not measured yet are null. `age` counts the rounds in
    which the code has been edited, which on a ladder go on from rung to rung. A fixed opponent has none.
    """
    query: Select[*tuple[Any, ...]] = (
        select(
            col(RoundRow.match_id),
            col(RoundRow.number).label("round"),
            cast(col(RoundRow.snapshots), String).label("snapshot_id"),
            col(MatchRow.rung),
            col(MatchRow.rounds),
        )
        .join(MatchRow)
        .where(COUNTED_ROUND, ~col(MatchRow.cross_play))
    )
    age = pl.when(IS_ENTRANT).then(ROUNDS_BELOW + pl.col("round"))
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
    """Returns the ids in the order of editing, so that neighbours share most of their files."""
    missing = stored_health(store).filter(pl.col("files").is_null())
    return missing["snapshot_id"].unique(maintain_order=True).to_list()


def record_health(store: Store, snapshot_ids: Sequence[str]) -> None:
    for start in range(0, len(snapshot_ids), CHUNK):
        with store.session() as session:
            rows = list(_measure(session, snapshot_ids[start : start + CHUNK]))
        store.call(insert_new, rows)


def _measure(session: Session, snapshot_ids: Sequence[str]) -> Iterator[HealthRow]:
    sizes, sources = dict[str, int](), dict[Key, Source | None]()
    with closing(CappedWorkers("arena.results.lizard_worker", "measures code")) as workers:
        for id in snapshot_ids:
            manifest = load_manifest(session, id)
            keys = _source_keys(manifest)
            unread = {blob for _, blob in manifest.values()} - sizes.keys()
            blobs = load_blobs(session, unread | {key[0] for key in keys if key not in sources})
            sizes |= {blob: len(data) for blob, data in blobs.items()}
            failures = 0
            for blob, suffix in keys:
                if sizes[blob] > MAX_SOURCE_BYTES:
                    sources[blob, suffix] = None
                elif (blob, suffix) not in sources and failures < MAX_FAILURES:
                    sources[blob, suffix] = _parse(workers, suffix, blobs[blob])
                    failures += sources[blob, suffix] is None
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
    # Importing `lizard` itself would put the running script's folder first on sys.path.
    from lizard_languages import get_reader_for  # type: ignore[import-untyped]

    return get_reader_for(f"file{suffix}") is not None


def duplication(files: Sequence[Sequence[int]]) -> float | None:
    """Returns the share of lines that lie in a run that occurs more than once."""
    runs = [[hash(tuple(f[at : at + CLONE_LINES])) for at in range(len(f) - CLONE_LINES + 1)] for f in files]
    counts = Counter(run for file in runs for run in file)
    copied = sum(
        len({at + step for at, run in enumerate(file) if counts[run] > 1 for step in range(CLONE_LINES)})
        for file in runs
    )
    return copied / sum(map(len, files)) if any(files) else None


def _parse(workers: CappedWorkers, suffix: str, data: bytes) -> Source | None:
    text = data.decode("utf-8-sig", errors="replace")
    for count, mass, complex_mass in workers.run((f"file{suffix}", text), FILE_SECONDS):
        lines = (line.strip() for line in text.splitlines())
        hashes = [hash(line) for line in lines if WORD.search(line) and not line.startswith(("#", "//"))]
        return Source(count, mass, complex_mass, hashes)
    return None
