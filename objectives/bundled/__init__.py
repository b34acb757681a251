"""Engineering objectives, each a folder just like one of your own."""

from pathlib import Path

from objectives.folder import load

compress, predict, queries = (
    load(Path(__file__).parent / name) for name in ("compress", "predict", "queries")
)
