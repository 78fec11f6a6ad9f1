"""Running a crawl from another program, such as an Airflow task or a Prefect flow."""

import hashlib
import json
import os
import re
import subprocess
import sys
import threading
from collections.abc import Callable, Mapping, Sequence
from math import inf
from typing import Any

import msgspec

from yelpscrape.errors import Outcome, UserError
from yelpscrape.jobs.arguments import Options, as_text, parse
from yelpscrape.runs.folder import RunFolder, data_folder
from yelpscrape.utils.redaction import SECRET_SETTINGS

# The content of report.json.
type Report = dict[str, Any]
STOP_SECONDS = 10
POLL_SECONDS = 0.1


class CrawlFailed(Exception):
    """The run is not good. `retry` says whether running it again may help."""

    def __init__(self, message: str, report: Report | None = None, retry: bool = False) -> None:
        super().__init__(message)
        self.report, self.retry = report, retry


def run_name(*parts: object) -> str:
    """A valid name for a run that is always the same for the same parts."""
    words = re.sub(r"[^A-Za-z0-9]+", "-", " ".join(map(str, parts))).strip("-")
    return f"{words[:80] or 'run'}-{hashlib.sha256(repr(parts).encode()).hexdigest()[:8]}"


def crawl(
    search: Mapping[str, object],
    run: str,
    *,
    parallel: int = 1,
    settings: Mapping[str, object] | None = None,
    log: Callable[[str], object] = print,
    cancel: threading.Event | None = None,
) -> Report:
    """Run or resume a crawl in a subprocess, and return the report of a good run.

    `search` holds the spider's arguments. `parallel` is how many crawls may run at once: each
    takes that share of the request rate. The feed is in the run's folder. `max_requests` is the
    total over all calls for this run. Setting `cancel`, from another thread, stops the crawl.

    Raises CrawlFailed for any other outcome.
    """
    cancel = cancel or threading.Event()
    if cancel.is_set():
        raise CrawlFailed(f"run {run} was cancelled")
    settings = {"YELP_PARALLEL_CRAWLS": parallel, **_with_defaults(settings), "LAUNCHED": True}
    given = settings.get("YELP_DATA_DIR") or os.environ.get("YELP_DATA_DIR")
    try:
        folder = RunFolder(data_folder(given), run)
    except UserError as error:
        raise CrawlFailed(str(error)) from None
    if folder.running:
        raise CrawlFailed(f"run {run} is already running", retry=True)
    before = folder.read_report()
    arguments = [
        f"{name}={as_text(value)}"
        for name, value in {**search, "run": run}.items()
        if value is not None
    ]
    words = [word for argument in arguments for word in ("-a", argument)]
    words = ["crawl", "yelp", *words, "-O", str(folder.feed)]
    status, last_line = _command(words, settings, log, cancel)
    report = folder.read_report()
    if report is None or (report == before and report.finished_at):
        # It ended before it opened the run: for its arguments, unless it was killed or shut out.
        retry = (status < 0 or folder.running) and not cancel.is_set()
        raise CrawlFailed(last_line or f"the crawl ended with status {status}", retry=retry)
    content: Report = json.loads(msgspec.json.encode(report))
    if status:
        message = f"run {run} is {report.outcome}: {report.cause or last_line}"
        budget = parse(Options, {"max_requests": as_text(search.get("max_requests") or "")})
        is_spent = (report.requests_total or 0) >= (budget.max_requests or inf)
        is_final = report.outcome is Outcome.REFUSED or is_spent or cancel.is_set()
        raise CrawlFailed(message, content, retry=not is_final)
    return content


def figures(report: Report) -> dict[str, object]:
    """The headline of a report, small enough for an engine's own database."""
    searches = "; ".join(
        f"{s['query'] or s['category']} in {s['place']}" for s in report["searches"]
    )
    return {
        **{name: report[name] for name in ("run", "outcome", "businesses", "requests")},
        "search": searches,
        "mean_rating": report["figures"]["mean_rating"],
        "failures": len(report["failures"]),
        **(report["changes"] or {}),
        "feed": next(iter(report["feeds"]), None),
    }


def verify(
    run: str, *, settings: Mapping[str, object] | None = None, log: Callable[[str], object] = print
) -> None:
    """Raise CrawlFailed unless the store holds what the run scraped."""
    status, last_line = _command(["verify", run], _with_defaults(settings), log, threading.Event())
    if status:
        raise CrawlFailed(last_line)


def _with_defaults(settings: Mapping[str, object] | None) -> dict[str, object]:
    """YELP_SETTINGS, a JSON object in the environment, holds Scrapy settings for every crawl."""
    try:
        defaults = msgspec.json.decode(os.environ.get("YELP_SETTINGS") or "{}", type=dict)
    except msgspec.DecodeError as error:
        raise CrawlFailed(f"YELP_SETTINGS is not a JSON object: {error}") from None
    return {**defaults, **(settings or {})}


def _option(name: str, value: object) -> str:
    """Scrapy reads a dict or a list from JSON, and nothing as None."""
    if isinstance(value, Mapping | list | tuple):
        value = msgspec.json.encode(value, enc_hook=str).decode()
    return f"{name}={'' if value is None else value}"


def _command(
    words: Sequence[str],
    settings: Mapping[str, object],
    log: Callable[[str], object],
    cancel: threading.Event,
) -> tuple[int, str]:
    """A crawl stops when its input is closed, so also when this process is killed."""
    # Any user can read a command line, so secrets go through the environment.
    secrets = {name: str(settings[name] or "") for name in SECRET_SETTINGS if name in settings}
    options = [w for k, v in settings.items() if k not in secrets for w in ("-s", _option(k, v))]
    last_line = ""
    with subprocess.Popen(
        [sys.executable, "-m", "yelpscrape", *words, *options],
        env={**os.environ, **secrets, "PYTHONIOENCODING": "utf-8"},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
    ) as process:
        threading.Thread(target=_stop_on, args=(cancel, process), daemon=True).start()
        try:
            for line in process.stdout or ():
                log(last_line := line.rstrip())
        except BaseException:
            # The task was cancelled. This closes the input, which leaves the run resumable.
            try:
                process.communicate(timeout=STOP_SECONDS)
            except subprocess.TimeoutExpired:
                process.kill()
            raise
    return process.returncode, last_line


def _stop_on(cancel: threading.Event, process: subprocess.Popen[str]) -> None:
    while process.stdin and not process.stdin.closed:
        if cancel.wait(POLL_SECONDS):
            process.stdin.close()
