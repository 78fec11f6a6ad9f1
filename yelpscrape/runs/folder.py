"""A run's folder in the data folder: its lock, its archive and its reports."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from filelock import FileLock, Timeout
from msgspec import DecodeError, json
from platformdirs import user_data_path

from yelpscrape.errors import FREE_THE_DISK, UserError
from yelpscrape.jobs import arguments
from yelpscrape.runs.report import Report
from yelpscrape.utils.files import whole_file


def data_folder(setting: object) -> Path:
    if setting:
        return Path(str(setting)).expanduser().absolute()
    return user_data_path("yelpscrape", appauthor=False)


class RunFolder:
    def __init__(self, data_dir: Path, name: str) -> None:
        arguments.parse(arguments.Options, {"run": name.strip() or "?"})
        self.name, self.data_dir = name, data_dir
        self.path = data_dir / "runs" / name
        self.archive = self.path / "archive.sqlite"
        self.report = self.path / "report.json"
        self.html = self.path / "report.html"
        # Written only by crawls that another program launches.
        self.feed = self.path / "businesses.json"
        self.is_new = not self.path.exists()
        self._lock = FileLock(self.path / "lock")

    def claim(self, timeout: float = 0) -> bool:
        """Become the run's one writer. The system frees the lock when the process dies."""
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            self._lock.acquire(timeout=timeout)
        except Timeout:
            return False
        except OSError as error:
            raise UserError(f"can't write to {self.path}: {error.strerror}") from None
        return True

    def release(self) -> None:
        self._lock.release()

    @property
    def running(self) -> bool:
        if not self.path.exists():
            return False
        free = self.claim()
        self.release()
        return not free

    def read_report(self, damaged: list[str] | None = None) -> Report | None:
        """None if there is none, or if it is damaged. That is then added to the list."""
        try:
            return json.decode(self.report.read_bytes(), type=Report)
        except FileNotFoundError, NotADirectoryError:
            return None
        except (OSError, DecodeError) as error:
            if damaged is not None:
                damaged.append(f"{self.report} is damaged ({error})")
            return None

    def write_report(self, report: Report) -> None:
        try:
            with whole_file(self.report) as file:
                file.write(json.format(json.encode(report)) + b"\n")
        except OSError as error:
            raise UserError(f"can't write {self.report}: {error.strerror}", FREE_THE_DISK) from None


def run_folders(data_dir: Path, damaged: list[str]) -> Iterator[RunFolder]:
    """The most recently written first. One that can't be a run's is added to the list."""
    written = {}
    for path in data_dir.glob("runs/*/"):
        for file in (path / "archive.sqlite", path / "report.json"):
            with suppress(OSError):
                written[path] = file.stat().st_mtime
    for path in sorted(written, key=lambda path: -written[path]):
        try:
            yield RunFolder(data_dir, path.name)
        except UserError:
            damaged.append(f"{path} does not have a run's name: rename it, or move it away")
