"""Starts `scrapy` processes by forking one that has done the imports.

Imports are most of a small crawl's time, and the tests start about a thousand processes. Each is
still a process of its own, with its own environment, signals and exit status.
"""

import gc
import importlib
import json
import os
import pkgutil
import signal
import subprocess
import sys
import threading
import time
import warnings
from contextlib import suppress
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

PACKAGES = [
    "yelpscrape",
    *(f"scrapy.{name}" for name in ("commands", "core", "extensions", "spidermiddlewares")),
    "scrapy.downloadermiddlewares",
]
_lock = threading.Lock()


@cache
def _server():
    words = [sys.executable, "-W", "ignore:::pymongo.ocsp_support", "-m", __name__]
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    return subprocess.Popen(words, cwd=Path(__file__).parent.parent, text=True, **pipes)


class ForkedProcess:
    """The part of subprocess.Popen that the tests use."""

    def __init__(self, words, cwd, env):
        self.returncode = None
        self._scratch = TemporaryDirectory()
        self._folder = Path(self._scratch.name)
        order = {"words": words, "cwd": str(cwd), "env": env, "folder": str(self._folder)}
        with _lock:
            print(json.dumps(order), file=_server().stdin, flush=True)
            self.pid = int(_server().stdout.readline())

    def poll(self):
        if self.returncode is None:
            with suppress(FileNotFoundError, ValueError):
                self.returncode = int((self._folder / "status").read_text())
        return self.returncode

    def communicate(self, timeout):
        deadline = time.monotonic() + timeout
        while self.poll() is None:
            if time.monotonic() > deadline:
                raise subprocess.TimeoutExpired("scrapy", timeout)
            time.sleep(0.005)
        with self._scratch:
            return [(self._folder / name).read_text(encoding="utf-8") for name in ("1", "2")]

    def send_signal(self, number):
        if self.poll() is None:
            with suppress(ProcessLookupError):
                os.kill(self.pid, number)

    def kill(self):
        self.send_signal(signal.SIGKILL)


def _import_everything():
    for name in [*PACKAGES, "scrapy.cmdline", "xlsxwriter"]:
        package = importlib.import_module(name)
        for module in pkgutil.walk_packages(getattr(package, "__path__", []), f"{name}."):
            # Some of Scrapy's modules need an extra, or would install a reactor.
            if not any(word in module.name for word in ("http2", "httpx", "_aio", "bench")):
                importlib.import_module(module.name)
    importlib.import_module("yelpscrape.places.zip_codes").zip_with("78701")
    gc.freeze()


def _serve():
    """Returns only in a child, with the order that it is to carry out."""
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    for line in sys.stdin:
        if os.fork():
            continue
        # This process stays to write down its child's exit status.
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        order = json.loads(line)
        if not (pid := os.fork()):
            return order
        print(pid, flush=True)
        status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
        Path(order["folder"], "status").write_text(str(status))
        os._exit(0)
    sys.exit()


def _become_scrapy(order):
    from scrapy.cmdline import execute

    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    for stream in (1, 2):
        os.dup2(os.open(Path(order["folder"], str(stream)), os.O_WRONLY | os.O_CREAT), stream)
    os.chdir(order["cwd"])
    os.environ.clear()
    os.environ.update(order["env"])
    importlib.reload(sys.modules["yelpscrape.settings"])
    sys.argv = order["words"]
    execute()


if __name__ == "__main__":
    with warnings.catch_warnings(action="ignore"):
        _import_everything()
    _become_scrapy(_serve())
