import os
import shutil
import signal
import subprocess
from contextlib import contextmanager

import pytest

from tests.harness import ROOT, listening, wait_until

NO_TELEMETRY = {
    "DO_NOT_TRACK": "1",
    "SCARF_ANALYTICS": "false",
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
    "PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY": "false",
}


def programs(engine):
    folder = ROOT / f".venv-{engine}" / "bin"
    if not folder.is_dir():
        pytest.skip(f"{engine} is not installed: run `make test-deploy`")
    return folder


def run(*words, **options):
    """The output of a command that must succeed."""
    done = subprocess.run(
        [*map(str, words)], capture_output=True, text=True, timeout=600, **options
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


@contextmanager
def daemon(words, port, log, **options):
    with log.open("wb") as output:
        process = subprocess.Popen(
            [*map(str, words)], stdout=output, stderr=output, start_new_session=True, **options
        )
        try:
            wait_until(lambda: listening(port) or process.poll() is not None, 120)
            assert process.poll() is None, log.read_text()
            yield process
        finally:
            os.killpg(process.pid, signal.SIGKILL)
            process.wait()


@pytest.fixture
def checkout(tmp_path):
    """A copy of the project, as building leaves files in it."""
    ignored = shutil.ignore_patterns(".*", "*.egg-info", "__pycache__", "build", "demo-output")
    return shutil.copytree(ROOT, tmp_path / "checkout", ignore=ignored)
