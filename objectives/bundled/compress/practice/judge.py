"""The sample logs, and the size of their archives."""

import gzip
from pathlib import Path


def case(seed: int) -> str:
    samples = sorted(Path(__file__).with_name("samples").glob("*.log.gz"))
    return gzip.decompress(samples[seed % len(samples)].read_bytes()).decode()


def score(case: str, output: str, cpu_seconds: float) -> float:
    return 8 * len(output.encode(errors="surrogateescape")) / len(case.encode())
