"""The project that a good Scrapy user would write: stock settings, parsel, json and update_one."""

import html
import json
import os
from urllib.parse import parse_qs, urlencode, urlsplit

import pymongo
import scrapy


class MongoPipeline:
    def open_spider(self):
        self.client = pymongo.MongoClient(os.environ["MONGO_URI"])
        self.businesses = self.client.get_database()["businesses"]

    def process_item(self, item):
        self.businesses.update_one({"_id": item["id"]}, {"$set": item}, upsert=True)
        return item

    def close_spider(self):
        self.client.close()


class BaselineSpider(scrapy.Spider):
    name = "baseline"
    custom_settings = {"ITEM_PIPELINES": {MongoPipeline: 100}}  # noqa: RUF012

    async def start(self):
        for query in self.queries.split(","):
            yield self.api_page(query, 0) if self.source == "api" else self.web_page(query, 0)

    def api_page(self, query, offset):
        params = {"term": query, "location": self.place, "offset": offset}
        return scrapy.Request(
            f"{self.url}/v3/businesses/search?{urlencode(params)}&limit={min(50, 240 - offset)}",
            self.parse_api,
            headers={"Authorization": f"Bearer {os.environ['YELP_API_KEY']}"},
            cb_kwargs={"query": query, "offset": offset},
        )

    def parse_api(self, response, query, offset):
        data = response.json()
        for business in data["businesses"]:
            location = business["location"]
            yield {
                **{key: business.get(key) for key in ("id", "alias", "name", "rating", "price")},
                **{key: business.get(key) for key in ("review_count", "categories", "phone")},
                **{key: business.get(key) for key in ("image_url", "is_closed", "transactions")},
                **{key: location.get(key) for key in ("address1", "city", "state", "zip_code")},
                **business["coordinates"],
                "url": business["url"].partition("?")[0],
                "hours": [
                    span for kind in business.get("business_hours", []) for span in kind["open"]
                ],
            }
        if offset == 0:
            for later in range(50, min(data["total"], 240), 50):
                yield self.api_page(query, later)

    def web_page(self, query, start):
        params = urlencode({"find_desc": query, "find_loc": self.place, "start": start})
        keywords = {"query": query, "start": start}
        return scrapy.Request(f"{self.url}/search?{params}", self.parse_search, cb_kwargs=keywords)

    def parse_search(self, response, query, start):
        script = response.xpath("//script[contains(., 'react_root_props =')]/text()").get()
        props, _ = json.JSONDecoder().raw_decode(script.split("react_root_props = ", 1)[1])
        page = props["legacyProps"]["searchAppProps"]["searchPageProps"]
        for entry in page["mainContentComponentsListProps"]:
            listed = entry.get("searchResultBusiness")
            if listed and not listed["isAd"]:
                yield response.follow(listed["businessUrl"].partition("?")[0], self.parse_business)
            elif entry.get("type") == "pagination" and start == 0:
                for later in range(10, entry["props"]["totalResults"], 10):
                    yield self.web_page(query, later)

    def parse_business(self, response):
        key = response.css("meta[name=yelp-biz-id]::attr(content)").get()
        state = response.css("script[data-apollo-state]::text").get()
        cache = json.loads(html.unescape(state.strip()[4:-3]))
        business = cache[f"Business:{key}"]
        location = cache[business["location"]["__ref"]]

        def variant(name):
            return next((value for k, value in business.items() if k.startswith(name)), None)

        week = business["operationHours"]["regularHoursMergedWithSpecialHoursForCurrentWeek"]
        yield {
            "id": key,
            **{name: business[name] for name in ("alias", "name", "reviewCount", "isClosed")},
            **location["address"],
            "rating": variant("rating"),
            "price": (business["priceRange"] or {}).get("display"),
            "categories": [cache[link["__ref"]]["title"] for link in business["categories"]],
            "phone": business["phoneNumber"]["formatted"],
            "website": (business["externalResources"]["website"] or {}).get("url"),
            "position": parse_qs(urlsplit(variant("map(")["src"]).query)["center"][0],
            "hours": [span for day in week for span in day["regularHoursRaw"]],
        }
