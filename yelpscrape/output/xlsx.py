"""XlsxWriter makes the workbook. We stream the rows into it, which is several times faster."""

import io
import re
import shutil
from datetime import UTC, datetime, timedelta
from functools import lru_cache
from tempfile import TemporaryFile
from zipfile import ZIP_DEFLATED, ZipFile

from yelpscrape.errors import UserError
from yelpscrape.output.exporters import Exporter, Record
from yelpscrape.output.table import TIMES, cells, titles
from yelpscrape.utils.text import counted

MOST_ROWS = 1_048_575
MOST_CELL = 32_767
CUT_MARK = "[cut]"
WIDTHS = {
    **dict.fromkeys(("id", "business_id", "alias", "street", "neighborhoods"), 26),
    **dict.fromkeys(("name", "categories", "url", "website", "menu_url", "image_url"), 34),
    **dict.fromkeys(("hours", "attributes", "text", "reply_text", "description"), 50),
    **dict.fromkeys(("phone", "city", "timezone", "place", *TIMES), 19),
}
SHEET = "xl/worksheets/sheet1.xml"
EPOCH = datetime(1899, 12, 30, tzinfo=UTC)
# Excel reads _x0041_ as an escape.
_NEEDS_ESCAPE = re.compile(r"[&<>\r]|_x[0-9a-fA-F]{4}_")
_ESCAPES = {"&": "&amp;", "<": "&lt;", ">": "&gt;", "\r": "&#13;"}


@lru_cache(1_024)
def _serial(time: str) -> float:
    return (datetime.fromisoformat(time) - EPOCH) / timedelta(days=1)


class XlsxExporter(Exporter):
    _count = _cut = 0

    @property
    def notes(self) -> list[str]:
        cut = f"{counted(self._cut, 'text')} had to be cut to a cell's {MOST_CELL:,} characters"
        return [f"{cut}, and marked {CUT_MARK}; other formats have it all"] if self._cut else []

    def start_exporting(self) -> None:
        # Rows go to a scratch file as they come, so memory stays flat.
        self._rows = TemporaryFile()  # noqa: SIM115

    def write(self, item: Record) -> None:
        if not self._count:
            self._begin(item)
        self._count += 1
        if self._count > MOST_ROWS:
            raise UserError(f"a sheet holds {MOST_ROWS:,} rows: export fewer, or use .csv")
        row = self._count + 1
        parts = [f'<row r="{row}">']
        for (letter, is_time), value in zip(self._places, cells(item, self.columns), strict=True):
            if value is None or value == "":
                continue
            if is_time:
                parts.append(f'<c r="{letter}{row}" s="{self._time}"><v>{_serial(value)}</v></c>')
            elif isinstance(value, bool):
                parts.append(f'<c r="{letter}{row}" t="b"><v>{value:d}</v></c>')
            elif isinstance(value, int | float) and abs(value) < float("inf"):
                parts.append(f'<c r="{letter}{row}"><v>{value}</v></c>')
            else:
                text = f'<is><t xml:space="preserve">{self._escaped(str(value))}</t></is>'
                parts.append(f'<c r="{letter}{row}" s="{self._text}" t="inlineStr">{text}</c>')
        self._rows.write(f"{''.join(parts)}</row>".encode())

    def finish_exporting(self) -> None:
        with (
            self._rows,
            self._workbook() as made,
            ZipFile(self.file, "w", ZIP_DEFLATED, compresslevel=1) as book,
        ):
            for name in made.namelist():
                if name != SHEET:
                    book.writestr(name, made.read(name))
            sheet = made.read(SHEET).decode()
            last = f"{_letter(len(self.columns) - 1)}{self._count + 1}"
            sheet = re.sub(r'<dimension ref="[^"]*"', f'<dimension ref="A1:{last}"', sheet)
            size = self._rows.tell()
            with book.open(SHEET, "w", force_zip64=size > 2**31 - 10**6) as part:
                part.write(sheet[: sheet.index('<row r="2"')].encode())
                self._rows.seek(0)
                shutil.copyfileobj(self._rows, part)
                part.write(sheet[sheet.index("</sheetData>") :].encode())

    def _begin(self, first: Record) -> None:
        # As in Scrapy's own formats, the first item gives the columns.
        self.columns = titles(self.fields_to_export or list(first))
        self._places = [(_letter(n), name in TIMES) for n, name in enumerate(self.columns)]
        with self._workbook() as made:
            self._text, self._time = re.findall(
                r'<c r="[AB]2" s="(\d+)"', made.read(SHEET).decode()
            )

    def _workbook(self) -> ZipFile:
        """It has the header, and a second row that only shows the numbers of two styles."""
        import xlsxwriter

        content = io.BytesIO()
        with xlsxwriter.Workbook(content, {"in_memory": True}) as book:
            sheet = book.add_worksheet("Yelp")
            heading = book.add_format({"bold": True, "bg_color": "#E8ECF1", "bottom": 1})
            for column, (name, title) in enumerate(self.columns.items()):
                sheet.set_column(column, column, WIDTHS.get(name, len(title) + 4))
                if title.startswith("<r>") and title.endswith("</r>"):
                    # XlsxWriter would take this for its own markup, and write it unescaped.
                    sheet.write_rich_string(0, column, title[0], title[1], title[2:], heading)
                else:
                    sheet.write_string(0, column, title, heading)
            for column, style in enumerate(("@", "yyyy-mm-dd hh:mm:ss")):
                sheet.write_blank(1, column, None, book.add_format({"num_format": style}))
            sheet.freeze_panes(1, 0)
            sheet.autofilter(0, 0, self._count, len(self.columns) - 1)
        return ZipFile(content)

    def _escaped(self, text: str) -> str:
        # Excel counts an emoji as two characters.
        if 2 * len(text) > MOST_CELL and len(units := text.encode("utf-16-le")) > 2 * MOST_CELL:
            text = units[: 2 * (MOST_CELL - len(CUT_MARK))].decode("utf-16-le", "ignore") + CUT_MARK
            self._cut += 1
        return _NEEDS_ESCAPE.sub(_escape, text)


def _escape(found: re.Match[str]) -> str:
    return _ESCAPES.get(found[0]) or f"_x005F{found[0]}"


def _letter(column: int) -> str:
    from xlsxwriter.utility import xl_col_to_name

    return str(xl_col_to_name(column))
