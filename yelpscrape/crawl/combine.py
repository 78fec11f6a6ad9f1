"""Making one business of two responses about it."""

from dataclasses import replace

from yelpscrape.items import ScrapedBusiness
from yelpscrape.sources.outlines import filled_in


def combine(one: ScrapedBusiness, other: ScrapedBusiness) -> ScrapedBusiness:
    """Each field is taken from the newer response. On a tie, details win, and then `other`."""
    older, newer = sorted((one, other), key=lambda each: (each.scraped_at, bool(each.detailed_at)))
    fields = older.fields | newer.fields
    times = dict(newer.field_times)
    older_at = older.scraped_at
    for name, value in older.fields.items():
        at = older.field_times.get(name, older_at)
        if name not in newer.fields or at > times.get(name, at):
            fields[name], times[name] = value, at
        elif name == "categories" or (older.detailed_at and not newer.detailed_at):
            # A listing has fields in outline, and even details may lack category aliases.
            fields[name] = filled_in(name, fields[name], value)
    return replace(
        newer,
        fields=fields,
        field_times={name: at for name, at in times.items() if at != newer.scraped_at},
        country=newer.country or older.country,
        detailed_at=max(older.detailed_at or "", newer.detailed_at or "") or None,
        reviews=older.reviews + newer.reviews,
    )
