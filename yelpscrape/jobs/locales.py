"""Yelp's locales, and the site of each."""

from yelpscrape.utils.text import did_you_mean

DEFAULT = "en_US"
_TABLE = """en_US www.yelp.com, cs_CZ www.yelp.cz, da_DK www.yelp.dk, de_AT www.yelp.at,
    de_DE www.yelp.de, de_CH de.yelp.ch, en_AU www.yelp.com.au, en_BE en.yelp.be, en_CA www.yelp.ca,
    en_CH en.yelp.ch, en_GB www.yelp.co.uk, en_HK en.yelp.com.hk, en_IE www.yelp.ie,
    en_MY en.yelp.my, en_NZ www.yelp.co.nz, en_PH en.yelp.com.ph, en_SG www.yelp.com.sg,
    es_ES www.yelp.es, es_AR www.yelp.com.ar, es_CL www.yelp.cl, es_MX www.yelp.com.mx,
    fi_FI fi.yelp.fi, fil_PH fil.yelp.com.ph, fr_FR www.yelp.fr, fr_BE fr.yelp.be, fr_CA fr.yelp.ca,
    fr_CH fr.yelp.ch, it_IT www.yelp.it, it_CH it.yelp.ch, ja_JP www.yelp.co.jp, ms_MY ms.yelp.my,
    nb_NO www.yelp.no, nl_NL www.yelp.nl, nl_BE nl.yelp.be, pl_PL www.yelp.pl,
    pt_BR www.yelp.com.br, pt_PT www.yelp.pt, sv_SE www.yelp.se, sv_FI sv.yelp.fi,
    tr_TR www.yelp.com.tr, zh_TW www.yelp.com.tw, zh_HK zh.yelp.com.hk"""
HOSTS = dict(entry.split() for entry in _TABLE.split(","))


def locale(value: str) -> str:
    known = {name.lower(): name for name in HOSTS}
    if not (found := known.get(value.lower().replace("-", "_"))):
        hint = did_you_mean(value, HOSTS, cutoff=0.4).removesuffix(".")
        raise ValueError(f"use one of Yelp's, such as de_DE{hint}")
    return found


def language_of(name: str) -> str:
    return name.partition("_")[0]


def for_language(language: str) -> str | None:
    # Reviews in Norwegian are marked "no" or "nb".
    language = {"no": "nb"}.get(language, language)
    return next((name for name in HOSTS if language_of(name) == language), None)


def of_host(host: str) -> str | None:
    bare = host.lower().removeprefix("www.").removeprefix("m.")
    exact = [name for name, own in HOSTS.items() if own.removeprefix("www.") == bare]
    # A country with several languages also answers without one.
    return next(
        iter(
            exact
            or [name for name, own in HOSTS.items() if own.endswith(f".{bare}") and "yelp" in bare]
        ),
        None,
    )
