"""Turns what was read into valid records. A bad optional field goes; a bad record is reported."""

from typing import cast

from scrapy.exceptions import DropItem

from yelpscrape import signals
from yelpscrape.component import RunComponent
from yelpscrape.items import BusinessRecord, ScrapedBusiness, StoredReview
from yelpscrape.runs.report import Failure
from yelpscrape.sources.validation import Rejected, clean_business, clean_review
from yelpscrape.store.sighting import Sighting, ValidBusiness


class ValidatePipeline(RunComponent):
    def process_item(self, item: object) -> object:
        # An item of a subclass's own kind passes through all three pipelines untouched.
        if not isinstance(item, ScrapedBusiness):
            return item
        try:
            self._count_dropped(clean_business(item.fields, item.country))
        except Rejected as reason:
            record = ascii(item.fields.get("name") or item.fields.get("id"))[:100]
            self._fail(item, Failure(item.url, f"rejected record: {reason}", 200, 1, record))
            self.crawler.stats.inc_value(signals.HANDLED)
            raise DropItem(str(reason), log_level="DEBUG") from None
        return ValidBusiness(
            _sighting(item), self._valid_reviews(item), item.is_for_feed, item.is_repeat
        )

    def _valid_reviews(self, item: ScrapedBusiness) -> list[StoredReview]:
        valid = []
        for review in item.reviews:
            review["business_id"] = item.id
            try:
                self._count_dropped([f"review {name}" for name in clean_review(review)])
                valid.append(cast(StoredReview, review))
            except Rejected as reason:
                self._fail(item, Failure(item.url, f"rejected review: {reason}", 200, 1))
        return valid

    def _count_dropped(self, names: list[str]) -> None:
        for name in names:
            self.crawler.stats.inc_value(signals.DROPPED_FIELD + name)

    def _fail(self, item: ScrapedBusiness, failure: Failure) -> None:
        signals.report_failure(self.crawler, failure, item.search["key"])


def _sighting(item: ScrapedBusiness) -> Sighting:
    if "alias" in item.field_times:
        # Validation made the url from the alias.
        item.field_times["url"] = item.field_times["alias"]
    return Sighting(
        cast(BusinessRecord, item.fields),
        item.search,
        detailed=bool(item.detailed_at),
        listed_as=item.listed_as,
        reused=item.reused,
        moved_to=item.moved_to,
        reviewed=item.reviewed,
        locale=item.locale,
        field_times=item.field_times,
        detailed_at=None if item.detailed_at == item.scraped_at else item.detailed_at,
    )
