"""Deleting old content. Nothing else in the project deletes any."""

from collections import Counter
from collections.abc import Callable
from pathlib import Path

from yelpscrape.runs import notes
from yelpscrape.runs.archive import Archive
from yelpscrape.runs.folder import run_folders
from yelpscrape.store.driver import Document
from yelpscrape.store.merge import forget
from yelpscrape.store.store import Store, batches


def prune_archives(data_dir: Path, before: str, records: bool) -> Counter[str]:
    done: Counter[str] = Counter()
    for folder in run_folders(data_dir):
        if not folder.claim():
            done["running"] += 1
            continue
        try:
            if folder.archive.exists():
                archive = Archive(folder.archive)
                deleted = archive.prune(before)
                if deleted:
                    archive.delete_all(notes.FINISHED_SEARCH)
                done["response"] += deleted
                archive.close()
            report = folder.read_report()
            if records and report and report.started_at < before:
                folder.html.unlink(missing_ok=True)
                folder.feed.unlink(missing_ok=True)
        finally:
            folder.release()
    return done


def prune_records(store: Store, before: str) -> Counter[str]:
    def ids_where(table: str, old: Callable[[Document], bool]) -> list[str]:
        return [document["_id"] for document in store.driver.scan(table) if old(document)]

    def delete(table: str, ids: list[str]) -> int:
        for batch in batches(ids):
            store.driver.delete(table, batch)
        return len(ids)

    sightings = ids_where("sightings", lambda sighting: sighting["scraped_at"] < before)
    # Without its ledger, a run shows as pruned rather than as damaged.
    for run in {key.partition("/")[0] for key in sightings}:
        delete("ledgers", store.driver.ids("ledgers", f"{run}/"))
    done = Counter(sighting=delete("sightings", sightings))
    done["review"] = delete("reviews", ids_where("reviews", lambda r: r["scraped_at"] < before))
    gone = ids_where("businesses", lambda business: business.get("last_seen", before) < before)
    done["business"] = delete("businesses", gone)
    stale = ids_where("businesses", lambda b: any(at < before for at, _ in b.get("said", ())))
    for batch in batches(stale):
        store.update("businesses", [(key, before) for key in batch], forget)
    return done
