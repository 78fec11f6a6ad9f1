"""Yelp's filters, by the API's names."""

import re

from yelpscrape.utils.text import did_you_mean

# What the site calls those that it has.
ON_THE_WEB = {
    "accepts_credit_cards": "BusinessAcceptsCreditCards",
    "dogs_allowed": "DogsAllowed",
    "good_for_kids": "GoodForKids",
    "happy_hour": "HappyHour",
    "hot_and_new": "hottest_new_opening",
    "open_to_all": "BusinessOpenToAll",
    "outdoor_seating": "OutdoorSeating",
    "reservation": "OnlineReservations",
    "restaurants_delivery": "RestaurantsDelivery",
    "restaurants_takeout": "RestaurantsTakeOut",
    "waitlist_reservation": "OnlineWaitlistReservation",
    "wheelchair_accessible": "WheelchairAccessible",
    "wifi_free": "WiFi.free",
    "wifi_paid": "WiFi.paid",
    **{
        f"parking_{kind}": f"BusinessParking.{kind}"
        for kind in "garage lot street valet validated".split()
    },
}
FAMILIES = {
    "ambience": "casual classy divey hipster intimate romantic touristy trendy upscale",
    "liked_by": """dates forties men students thirties travelers twenties vegans vegetarians women
        young_professionals""",
    "noise_level": "average loud quiet very_loud",
    "parking": "bike",
}
NAMES = frozenset(
    [
        *ON_THE_WEB,
        *("gender_neutral_restrooms", "good_for_dancing", "request_a_quote", "wifi"),
        *(f"{family}_{kind}" for family, kinds in FAMILIES.items() for kind in kinds.split()),
    ]
)
OPEN_NOW_ON_THE_WEB = "open_now"


def attributes(value: str) -> tuple[str, ...]:
    names = {re.sub(r"[\s-]+", "_", name.strip().lower()) for name in re.split("[,;]", value)} - {
        ""
    }
    for name in sorted(names - NAMES):
        hint = did_you_mean(name, sorted(NAMES), cutoff=0.3).removesuffix(".")
        raise ValueError(f"Yelp has no filter {name[:80]!r}{hint}")
    return tuple(sorted(names))
