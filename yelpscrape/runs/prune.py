"""Deleting old content. Nothing else in the project deletes any."""

from collections import Counter
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path

from yelpscrape.errors import UserError
from yelpscrape.runs import notes
from yelpscrape.runs.archive import Archive
from yelpscrape.runs.folder import run_folders
from yelpscrape.store.driver import Document
from yelpscrape.store.merge import forget
from yelpscrape.store.store import Store, batches


@dataclass
class Pruned:
    responses: int = 0
    # The names of runs: those left alone as they are in progress, and the unfinished that it ended.
    running: list[str] = field(default_factory=list)
    ended: list[str] = field(default_factory=list)


def prune_archives(data_dir: Path, before: str, records: bool, damaged: list[str]) -> Pruned:
    pruned = Pruned()
    for file in data_dir.glob("categories-*.json"):
        if file.stat().st_mtime < datetime.fromisoformat(before).timestamp():
            file.unlink(missing_ok=True)
    for folder in run_folders(data_dir, damaged):
        try:
            if not folder.claim():
                pruned.running.append(folder.name)
                continue
            report = folder.read_report(damaged)
            if records and (not report or report.started_at < before):
                folder.html.unlink(missing_ok=True)
                folder.feed.unlink(missing_ok=True)
            if folder.archive.exists():
                with closing(Archive(folder.archive)) as archive:
                    if archive.has_content(before) and not archive.read(notes.PRUNED):
                        archive.write(notes.PRUNED, True)
                        archive.delete_all(notes.FINISHED_SEARCH)
                        archive.delete_all(notes.STORED_COUNTS)
                        archive.delete_all(notes.UNSEEN)
                        if not (report and report.outcome.is_good):
                            pruned.ended.append(folder.name)
                    pruned.responses += archive.prune(before)
        except (UserError, OSError) as error:
            damaged.append(str(error))
        finally:
            folder.release()
    return pruned


def prune_records(store: Store, before: str) -> Counter[str]:
    def ids_where(table: str, old: Callable[[Document], bool]) -> list[str]:
        return [document["_id"] for document in store.scan(table) if old(document)]

    def delete(table: str, ids: list[str]) -> int:
        for batch in batches(ids):
            store.driver.delete(table, batch)
        return len(ids)

    sightings = ids_where("sightings", lambda sighting: sighting["scraped_at"] < before)
    # Without its ledger, a run shows as pruned rather than as damaged.
    for run in {key.partition("/")[0] for key in sightings}:
        for table in ("ledgers", "unqualified"):
            delete(table, store.driver.ids(table, f"{run}/"))
    done = Counter(sighting=delete("sightings", sightings))
    done["review"] = delete("reviews", ids_where("reviews", lambda r: r["scraped_at"] < before))
    delete("maps", ids_where("maps", lambda known: str(known.get("at")) < before))
    gone = ids_where("businesses", lambda business: business.get("last_seen", before) < before)
    done["business"] = delete("businesses", gone)
    stale = ids_where("businesses", lambda b: any(at < before for at, _ in b.get("said", ())))
    for batch in batches(stale):
        store.update("businesses", [(key, before) for key in batch], forget)
    return done
