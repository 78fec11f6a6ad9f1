"""Adding to a local feed, without a crawl."""

from types import SimpleNamespace
from unittest.mock import Mock

import pytest
from scrapy.signalmanager import SignalManager

from yelpscrape.errors import UserError
from yelpscrape.extensions import feed_storage
from yelpscrape.items import FIELDS
from yelpscrape.output.exporters import CsvExporter
from yelpscrape.output.table import csv_header
from yelpscrape.runs.archive import Archive
from yelpscrape.runs.folder import RunFolder
from yelpscrape.runs.run import Run


def add_row(folder, name):
    run = Mock(Run, folder=RunFolder(folder, "r"), archive=Archive(folder / "archive"))
    crawler = SimpleNamespace(spider=SimpleNamespace(current_run=run), signals=SignalManager())
    options = {"format": "csv", "mode": "append", "fields": None, "item_export_kwargs": {}}
    storage = feed_storage.WholeFileStorage(crawler, str(folder / "a.csv"), feed_options=options)
    storage.check()
    spool = storage.open(None)
    exporter = CsvExporter(spool)
    exporter.start_exporting()
    exporter.export_item({"id": "x", "name": name, FIELDS[-1]: "last"})
    storage.store(spool)
    run.archive.close()


def test_a_csv_from_before_a_field_was_added_keeps_its_columns(tmp_path, monkeypatch):
    monkeypatch.setattr(feed_storage, "FEWEST_COLUMNS", 3)
    header = csv_header(FIELDS[:3], ",")
    (tmp_path / "a.csv").write_bytes(header)
    for _attempt in range(2):
        add_row(tmp_path, 'Two, "quoted"\nlines')
    assert (tmp_path / "a.csv").read_bytes() == header + b'x,,"Two, ""quoted""\nlines"\r\n'


def test_a_csv_with_a_few_chosen_columns_is_refused(tmp_path):
    (tmp_path / "a.csv").write_bytes(csv_header(FIELDS[:3], ","))
    with pytest.raises(UserError, match="has other columns"):
        add_row(tmp_path, "Cafe")
