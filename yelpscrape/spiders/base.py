"""What our spiders share: arguments, a run, and a task whose businesses they yield."""

import inspect
from annotationlib import Format, get_annotations
from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import suppress
from typing import Any, ClassVar, Self

from scrapy import Request, Spider
from scrapy.crawler import Crawler
from scrapy.exceptions import CloseSpider
from scrapy.http import Response
from scrapy.settings import BaseSettings

from yelpscrape import config, signals
from yelpscrape.addon import YelpAddon
from yelpscrape.crawl.opening import abandon_run, open_run, refuse_to_start
from yelpscrape.crawl.tasks import Task
from yelpscrape.errors import UnknownPlace, Unreadable, UserError
from yelpscrape.items import BLANK, RawFields, ScrapedBusiness, timestamp
from yelpscrape.jobs import arguments
from yelpscrape.jobs.job import AnyJob
from yelpscrape.jobs.search import Search
from yelpscrape.runs.run import Run
from yelpscrape.sources.saved import read_any
from yelpscrape.sources.validation import Rejected, clean_business
from yelpscrape.utils.internals import is_inspecting


class RunSpider(Spider):
    """Arguments are attributes, as in any Scrapy spider, so a subclass can fix them.

    A subclass adds an argument with a class attribute, or with a parameter of its `__init__`.
    """

    # The dataclasses that list its arguments.
    argument_models: ClassVar[tuple[type, ...]]
    # Whether it stores what it finds, and reports an outcome.
    is_recorded: ClassVar[bool] = True
    current_run: Run | None = None
    _task: Task

    @classmethod
    def argument_names(cls) -> list[str]:
        return arguments.names(*cls.argument_models)

    def read_job(self, given: Mapping[str, str], earlier: AnyJob | None) -> AnyJob:
        raise NotImplementedError

    def make_task(self, run: Run) -> Task:
        raise NotImplementedError

    @classmethod
    def update_settings(cls, settings: BaseSettings) -> None:
        super().update_settings(settings)
        YelpAddon.enable(settings)

    @classmethod
    def from_crawler(cls, crawler: Crawler, /, *args: Any, **given: Any) -> Self:  # type: ignore[override]
        config.protect_secrets(crawler.settings)
        # Scrapyd adds arguments of its own, which start with an underscore.
        names = [name for name in given if not name.startswith("_")]
        valid = cls.argument_names() + cls._own_arguments()
        known = {name: value for name, value in given.items() if name in valid or name not in names}
        spider = super().from_crawler(crawler, *args, **known)
        if not crawler.settings.frozen:
            # Again, as Scrapy has since put back any ADDONS that was given with -s.
            YelpAddon.enable(crawler.settings)
        if is_inspecting(crawler):
            return spider
        try:
            arguments.check_names(names, valid)
            spider._open(given.get("_job"))
        except UserError as error:
            refuse_to_start(crawler, error, given.get("_job"))
            crawler.settings.set("FEEDS", {}, "cmdline")
        return spider

    async def start(self) -> AsyncIterator[Any]:
        if not self.current_run:
            raise CloseSpider("bad_arguments", error=True)
        config.collect_garbage_rarely()
        # The task awaits its requests. It runs in a callback, as Scrapy cancels `start` on a
        # Ctrl-C, and does not pass its items through `process_spider_output`.
        yield Request("data:,", self._do_task, errback=self._do_task, dont_filter=True)

    async def _do_task(self, _result: object) -> AsyncIterator[ScrapedBusiness | RawFields]:
        async for business in self._task.businesses():
            self.crawler.stats.inc_value(signals.YIELDED, isinstance(business, ScrapedBusiness))
            yield business

    def parse(self, response: Response, **kwargs: Any) -> Iterator[RawFields]:
        """The records in any page or API body, for `scrapy parse` and `scrapy shell`."""
        try:
            saved = read_any(response.body, response.url, timestamp(), Search().label(""))
        except (Unreadable, UnknownPlace) as reason:
            self.logger.error("%s is unreadable: %s", response.url, reason)
            return
        if saved.gap:
            self.logger.error("%s is incomplete: %s", response.url, saved.gap)
        for business in saved.businesses:
            with suppress(Rejected):
                clean_business(business.fields, business.country)
                yield {**BLANK, **business.fields}

    def _open(self, scrapyd_job: str | None) -> None:
        values = {name: getattr(self, name, None) for name in self.argument_names()}
        texts = {name: arguments.as_text(v) for name, v in values.items() if v is not None}
        given = {name: text for name, text in texts.items() if text}
        for model in self.argument_models:
            arguments.parse(model, given)
        run = open_run(self.settings, self.name, given, scrapyd_job, self.read_job)
        try:
            self._task = self.make_task(run)
        except UserError:
            abandon_run(run)
            raise
        self.current_run = run
        # For feed names such as %(place)s.json, on a resume too.
        vars(self).update(
            {name: "" for name in ("place", "query", "category") if name not in given}
        )
        vars(self).update(
            {n: v for n, v in run.job.arguments.items() if n not in given}, run=run.name
        )

    @classmethod
    def _own_arguments(cls) -> list[str]:
        """Those that a user's subclass adds."""
        names = []
        for subclass in cls.__mro__[: cls.__mro__.index(RunSpider)]:
            attributes = vars(subclass)
            names += [name for name, value in attributes.items() if not inspect.isroutine(value)]
            names += get_annotations(subclass, format=Format.FORWARDREF)
            if "__init__" in attributes:
                code = attributes["__init__"].__code__
                names += code.co_varnames[1 : code.co_argcount + code.co_kwonlyargcount]
        taken = {*dir(RunSpider), *get_annotations(RunSpider), "name"}
        return [name for name in names if name not in taken and not name.startswith("_")]
