"""Running a crawl from another program, such as an Airflow task or a Prefect flow."""

import hashlib
import json
import os
import re
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import msgspec

from yelpscrape.errors import Outcome, UserError
from yelpscrape.jobs.arguments import as_text
from yelpscrape.runs.folder import RunFolder, data_folder
from yelpscrape.utils.redaction import SECRET_SETTINGS

# The content of report.json.
Report = dict[str, Any]
STOP_SECONDS = 10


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
) -> Report:
    """Run or resume a crawl in a subprocess, and return the report of a good run.

    `search` holds the spider's arguments. `parallel` is how many crawls may run at once: each
    takes that share of the request rate. The feed is in the run's folder.

    Raises CrawlFailed for any other outcome.
    """
    settings = {"YELP_PARALLEL_CRAWLS": parallel, **_with_defaults(settings)}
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
    status, last_line = _command(["crawl", "yelp", *words, "-O", str(folder.feed)], settings, log)
    report = folder.read_report()
    if report is None or (report == before and report.finished_at):
        # It ended before it opened the run: for its arguments, unless it was killed or shut out.
        retry = status < 0 or folder.running
        raise CrawlFailed(last_line or f"the crawl ended with status {status}", retry=retry)
    content: Report = json.loads(msgspec.json.encode(report))
    if status:
        message = f"run {run} is {report.outcome}: {report.cause or last_line}"
        raise CrawlFailed(message, content, retry=report.outcome is not Outcome.REFUSED)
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
    status, last_line = _command(["verify", run], _with_defaults(settings), log)
    if status:
        raise CrawlFailed(last_line)


def _with_defaults(settings: Mapping[str, object] | None) -> dict[str, object]:
    """YELP_SETTINGS, a JSON object in the environment, holds Scrapy settings for every crawl."""
    return {**json.loads(os.environ.get("YELP_SETTINGS") or "{}"), **(settings or {})}


def _command(
    words: Sequence[str], settings: Mapping[str, object], log: Callable[[str], object]
) -> tuple[int, str]:
    # Any user can read a command line, so secrets go through the environment.
    secrets = {name: str(settings[name]) for name in SECRET_SETTINGS if name in settings}
    options = [w for k, v in settings.items() if k not in secrets for w in ("-s", f"{k}={v}")]
    last_line = ""
    with subprocess.Popen(
        [sys.executable, "-m", "yelpscrape", *words, *options],
        env={**os.environ, **secrets, "PYTHONIOENCODING": "utf-8"},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        encoding="utf-8",
    ) as process:
        try:
            for line in process.stdout or ():
                log(last_line := line.rstrip())
        except BaseException:
            # The task was cancelled: stop the crawl too, and leave it resumable.
            process.terminate()
            try:
                process.communicate(timeout=STOP_SECONDS)
            except subprocess.TimeoutExpired:
                process.kill()
            raise
    return process.returncode, last_line
