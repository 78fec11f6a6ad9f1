"""What the benchmarks share. Each prints Markdown tables for docs/performance.md."""

import os
import time
from contextlib import contextmanager
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

from tests.harness import Mongod, Workspace


def table(header, rows):
    print("\n| " + " | ".join(header) + " |\n|" + "---|" * len(header))
    for row in rows:
        print("| " + " | ".join(map(str, row)) + " |", flush=True)


@contextmanager
def workspaces():
    """Gives a function that makes a fresh workspace, on a real MongoDB unless told otherwise."""
    with TemporaryDirectory() as folder, Mongod(Path(folder, "mongod")) as mongod:
        numbers = count()

        def fresh(store="MongoDB"):
            uri = mongod.new_uri() if store == "MongoDB" else None
            return Workspace(Path(folder, str(next(numbers))), uri)

        yield fresh


def measure(process):
    """A successful process's seconds, and its peak memory in MB (Linux)."""
    peak = 0
    status = Path(f"/proc/{process.pid}/status")
    os.set_blocking(process.stdout.fileno(), False)
    while process.poll() is None:
        lines = [line for line in status.read_text().splitlines() if line.startswith("VmHWM")]
        peak = max([peak, *(int(line.split()[1]) for line in lines)])
        process.stdout.buffer.read()
        time.sleep(0.01)
    seconds = time.monotonic() - process.began
    assert process.returncode == 0, process.stderr.read()
    return seconds, round(peak / 1024)
