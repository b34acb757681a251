import random
import subprocess
import sys

import pytest

INPUTS = {
    "empty": b"",
    "repetitive": b"a" * 5000,
    "noise": random.Random(1).randbytes(3000),
    "nearly a log": '2024-01-01T00:00:00.000+00:00 INFO checkout {"ö": 007}\r\n\n  no newline'.encode(),
}


def codec(action, data):
    return subprocess.check_output([sys.executable, "codec.py", action], input=data)


@pytest.mark.parametrize("name", INPUTS)
def test_nothing_is_lost(name):
    assert codec("decompress", codec("compress", INPUTS[name])) == INPUTS[name]
