"""Finding runs. The data folder has this machine's; the store has every machine's."""

from collections.abc import Callable
from pathlib import Path

from yelpscrape.errors import Outcome, StoreError, UserError
from yelpscrape.runs.folder import RunFolder, run_folders
from yelpscrape.runs.history import newest_reports, stored_report
from yelpscrape.runs.report import Report
from yelpscrape.store.store import Store
from yelpscrape.utils.shell import command


class Catalog:
    def __init__(self, data_dir: Path, store: Callable[[], Store], damaged: list[str]) -> None:
        self.data_dir, self._store, self._damaged = data_dir, store, damaged

    def newest(self, most: int) -> list[Report]:
        """The newest first."""
        stored = {report.run: report for report in newest_reports(self._store(), most)}
        folders = list(run_folders(self.data_dir, self._damaged))
        names = {*stored, *(folder.name for folder in folders[:most])}
        reports = [self._best(name, stored.get(name)) for name in names]
        found = sorted(filter(None, reports), key=lambda report: report.started_at, reverse=True)
        return found[:most]

    def report(self, name: str | None) -> Report:
        """Without a name, the newest run's."""
        if name is None:
            if not (newest := self.newest(1)):
                raise UserError(
                    f"there is no run yet: `{command('crawl', '-h')}` shows how to start one"
                )
            return newest[0]
        local = RunFolder(self.data_dir, name).read_report()
        # A run that went wrong here may have been resumed elsewhere, if the store can be asked.
        try:
            stored = None if local and local.outcome.is_good else stored_report(self._store(), name)
        except StoreError:
            if not local:
                raise
            stored = None
        if not (report := self._best(name, stored)):
            raise UserError(f"there is no run named {name}: `{command('runs')}` lists them")
        return report

    def _best(self, name: str, stored: Report | None) -> Report | None:
        folder = RunFolder(self.data_dir, name)
        reports = [report for report in (folder.read_report(self._damaged), stored) if report]
        if not reports:
            return None
        report = max(reports, key=lambda report: report.attempted_at)
        # The store's is the earlier only where it has put a wrong clock right.
        report.started_at = min(each.started_at for each in reports)
        if not report.finished_at and folder.report.exists() and folder.running:
            report.outcome, report.cause, report.next_step = Outcome.RUNNING, None, None
        return report
