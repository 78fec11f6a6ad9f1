"""A report as a few lines of text."""

from itertools import islice

from yelpscrape.runs.report import Failure, Report, SearchReport
from yelpscrape.utils.text import counted, printable


def failures_by_cause(report: Report) -> dict[str, list[Failure]]:
    groups: dict[str, list[Failure]] = {}
    for failure in report.failures:
        groups.setdefault(failure.cause, []).append(failure)
    return dict(sorted(groups.items(), key=lambda group: -len(group[1])))


def summary(report: Report, most: int | None = 3) -> str:
    """`most` is how many of each kind of thing are listed."""
    cause = f": {report.cause}" if report.cause else ""
    lines = [f"Run {report.run} is {report.outcome}{cause}"]
    counts = [counted(report.businesses, "business"), counted(report.requests, "request")]
    if reviews := report.figures.reviews:
        counts.insert(1, counted(reviews, "review"))
    if report.replayed:
        counts.append(f"{report.replayed:,} from the archive")
    if report.quota_left is not None:
        counts.append(f"{report.quota_left:,} left of the day's quota")
    lines.append("  " + ", ".join(counts))
    lines += _age(report)
    lines += _searches(report.searches, most)
    if report.changes is not None:
        changes = [f"{n:,} {kind.replace('_', ' ')}" for kind, n in report.changes.items() if n]
        lines.append(f"  Changes: {', '.join(changes) or 'none'}")
    if dropped := report.dropped_fields:
        lines.append(
            "  Bad values dropped: " + ", ".join(f"{n} {name}" for name, n in dropped.items())
        )
    if report.never_given:
        lines.append(f"  Never given, so null means unknown: {', '.join(report.never_given)}")
    lines += [f"  Note: {note}" for note in report.notes]
    if report.scraped:
        lost = report.scraped - report.businesses
        but = f", but for {lost:,} that could not be written" if lost else ""
        lines.append(f"  Stored in {report.store}{but}")
    lines += [f"  Feed: {feed}" for feed in report.feeds[:most]]
    for cause, failures in islice(failures_by_cause(report).items(), most and 2 * most):
        lines.append(f"  Failed, {cause}: {len(failures):,}")
        lines += [f"    {failure.url}" for failure in failures[:most]]
        if failures[0].body:
            lines.append(f"    To see what Yelp sent: {failures[0].body}")
    if report.next_step:
        lines.append(f"  Next: {report.next_step}")
    return "\n".join(map(printable, lines))


def _age(report: Report) -> list[str]:
    """Said when the data is not all from this attempt."""
    if not (report.source and report.data_from and report.data_until):
        return []
    first, last = (at[:16].replace("T", " ") for at in (report.data_from, report.data_until))
    span = first if first == last else f"{first} to {last}"
    if report.data_until < report.attempted_at:
        return [f"  Nothing was fetched: the data is from {span} UTC"]
    return [f"  The data is from {span} UTC"] if report.data_from < report.attempted_at else []


def _searches(searches: list[SearchReport], most: int | None) -> list[str]:
    named = [search for search in searches if search.query or search.category]
    named.sort(key=lambda search: search.outcome.is_good)
    lines, shown = [], named[: most and 2 * most]
    for search in shown:
        place = search.resolved_place or search.place or "the box"
        kind = "outside the area" if search.outside else "nearby"
        left_out = search.outside or search.nearby
        outside = f", {left_out:,} {kind} left out" if left_out else ""
        cause = f" ({search.cause})" if search.cause and len(named) > 1 else ""
        lines.append(
            f"  {search.query or search.category} in {place}: "
            f"{search.outcome}{cause}, {search.found:,} found{outside}"
        )
        if search.understood_as:
            lines.append(f"    Understood as {search.understood_as}")
        if check := search.check:
            seen = f"{check.seen:,} seen in other answers, {check.missed:,} of them missed at first"
            lines.append(f"    Checked with {counted(check.requests, 'probe')}: {seen}")
    if len(named) > len(shown):
        lines.append(f"  and {counted(len(named) - len(shown), 'more search')}")
    return lines
