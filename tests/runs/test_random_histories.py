"""Random histories against a changing town: YELP_HISTORY_SEEDS=40 plays more of them.

The town changes before each step, and a value never comes back, so each value tells its step.
"""

import json
import os
import random
from collections import defaultdict

import pytest

from tests.harness import PLACE, searches_file
from yelpscrape.items import timestamp
from yelpscrape.practice import api
from yelpscrape.practice.city import invent_city, invent_shop
from yelpscrape.practice.http import Reply
from yelpscrape.runs.changes import Comparison
from yelpscrape.runs.history import stored_report
from yelpscrape.runs.prune import prune_archives, prune_records

STEPS = 12
FIELDS = ("name", "review_count", "phone", "website")


class History:
    def __init__(self, seed, user, yelp):
        self.rng, self.user, self.step = random.Random(seed), user, 0
        self.server = yelp(invent_city(14, seed), intercept=self._answer)
        self.failing = 0
        # When each step began; each shop's values at each step; the newest step that gave a field.
        self.times, self.truth = [], defaultdict(dict)
        self.given = {}
        self.sources, self.unfinished, self.files = {}, [], []

    def _answer(self, visit):
        is_search = visit.path.endswith("/search")
        if random.Random(f"{self.step}{visit.target}").random() < self.failing:
            return Reply(b"", 500)
        reply = self.server.site.answer(visit)
        if visit.path.endswith(("/reviews", "/categories")) or reply.status != 200:
            return reply
        fields = ["name", "review_count"] + ["phone"] * ("/v3/" in visit.path or not is_search)
        fields += ["website"] * visit.path.startswith("/biz/")
        # The practice site's ads are these two, whether or not they are among the rows.
        listed = (
            reply.body.partition(b'"isAdOnly": false')[2] if visit.path == "/search" else reply.body
        )
        for shop in self.server.shops:
            if shop.id.encode() in listed:
                self.given.update({(shop.id, name): self.step for name in fields})
        return reply

    def change_the_town(self):
        rng, shops, city = self.rng, self.server.shops, self.server.city
        self.step += 1
        if rng.random() < 0.4:
            shops.remove(rng.choice(shops))
        if rng.random() < 0.4:
            shops.append(invent_shop(f"new-{self.step}", rng.choice(shops).position, city.name))
        for shop in shops:
            shop.review_count += 1
            if shop.id not in self.truth or rng.random() < 0.4:
                shop.name = f"Cafe of step {self.step}"
                shop.phone = f"+1512555{self.step:04}"
                shop.website = f"https://step{self.step}.example"
            self.truth[shop.id][self.step] = {name: getattr(shop, name) for name in FIELDS}
        self.server.site.reindex()
        self.times.append(timestamp())
        self.files.append((self.step, [api.business(shop) for shop in shops]))

    def crawl(self):
        rng, run = self.rng, f"run-{self.step}"
        rows = [{"query": query} for query in rng.sample(["tea", "cake"], rng.randint(1, 2))]
        for row in rows:
            row |= rng.choice([{}, {"details": "true"}, {"details": "true", "max_age": "1d"}])
            row |= rng.choice([{}, {}, {"reviews": 2}, {"price": "1,2"}])
        self.sources[run], self.failing = rng.choice(["web", "api"]), rng.choice([0, 0.15, 0.4])
        file = searches_file(self.user, *rows)
        self._attempt(run, place=PLACE, searches=file)

    def resume(self):
        if not self.unfinished:
            return self.crawl()
        self.failing = 0
        return self._attempt(self.unfinished.pop(self.rng.randrange(len(self.unfinished))))

    def _attempt(self, run, **arguments):
        settings = {"RETRY_TIMES": 0, "ROBOTSTXT_OBEY": False}
        source = self.sources[run]
        if self.user.crawl(
            self.server, run=run, source=source, settings=settings, **arguments
        ).code:
            self.unfinished.append(run)

    def replay(self):
        if self.sources:
            self.user.crawl(run=self.rng.choice(sorted(self.sources)), offline="true")

    def read_a_saved_file(self):
        """One of any age, with a fresh modification time."""
        step, rows = self.rng.choice(self.files)
        stored = self.user.stored()
        # Where the store has seen nothing newer, no one could tell that the file is old.
        rows = [row for row in rows if row["id"] in stored]
        if any(row["review_count"] < stored[row["id"]]["review_count"] for row in rows):
            rows = [row for row in rows if row["review_count"] < stored[row["id"]]["review_count"]]
        else:
            step, rows = self.files[-1]
        file = self.user.folder / "saved.json"
        file.write_text(json.dumps(rows))
        assert self.user.crawl(spider="saved", path=file).code == 0
        for key in ((row["id"], name) for row in rows for name in FIELDS[:3]):
            self.given[key] = max(step, self.given.get(key, 0))

    def prune(self):
        step = self.rng.randint(1, self.step)
        prune_archives(self.user.data, self.times[step - 1], True, [])
        prune_records(self.user.store, self.times[step - 1])
        self.given = {key: at for key, at in self.given.items() if at >= step}

    def check_the_store(self):
        for key, stored in self.user.stored().items():
            for name in FIELDS:
                step = self.given.get((key, name))
                assert stored[name] == (step and self.truth[key][step][name]), (key, name, step)

    def check_the_changes(self):
        store = self.user.store
        for run in store.driver.ids("runs"):
            for change in Comparison(store, stored_report(store, run)).changes():
                steps = self.truth[change.id]
                if change.kind == "new":
                    assert min(steps) > 1, (run, change)
                elif change.kind == "not_seen":
                    assert max(steps) < self.step, (run, change)
                else:
                    values = [each[change.field] for each in steps.values()]
                    assert values.index(change.old) < values.index(change.new), (run, change)


@pytest.mark.parametrize("seed", range(int(os.environ.get("YELP_HISTORY_SEEDS", "3"))))
def test_stored_values_are_the_newest_and_listed_changes_happened(request, yelp, seed):
    history = History(
        seed, request.getfixturevalue("mongo_user" if seed % 3 == 1 else "user"), yelp
    )
    acts = {
        history.crawl: 5,
        history.resume: 3,
        history.replay: 1,
        history.read_a_saved_file: 1,
        history.prune: 0.5,
    }
    for _ in range(STEPS):
        history.change_the_town()
        [act] = history.rng.choices(list(acts), list(acts.values()))
        print(history.step, act.__name__)
        act()
        history.check_the_store()
        history.check_the_changes()
