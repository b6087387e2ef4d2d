"""Writes the little that Yizhan needs of Unicode's locale data (CLDR). Babel, which holds all of it, takes 36 MB."""

import json
from pathlib import Path

from babel import Locale, localedata, plural
from babel.core import get_global
from babel.numbers import get_territory_currencies

TARGET = Path(__file__).parents[1] / "src/yizhan/core/cldr.json"
CREDIT = "From CLDR, copyright Unicode, Inc., under the Unicode License: https://www.unicode.org/license.txt"
GRAMMAR_LOCALES = ("en", "zh", "zh_Hant")


def places() -> dict[str, str]:
    """The time zone of each city, and of each country that has only one."""
    zones = {}
    for locale in map(Locale.parse, GRAMMAR_LOCALES):
        for country, within in get_global("territory_zones").items():
            if len(within) == 1 and country in locale.territories:
                zones[locale.territories[country]] = within[0]
        zones |= {about["city"]: zone for zone, about in locale.time_zones.items() if "city" in about}
    return zones


def currencies() -> dict[str, str]:
    """By time zone."""
    countries = get_global("zone_territories")
    aliases = {alias: countries[zone] for alias, zone in get_global("zone_aliases").items() if zone in countries}
    used = {zone: get_territory_currencies(country) for zone, country in (aliases | countries).items()}
    return {zone: codes[0] for zone, codes in used.items() if codes}


def languages() -> dict[str, str]:
    """What each calls itself."""
    names = {
        name.replace("_", "-"): Locale.parse(name).display_name for name in sorted(localedata.locale_identifiers())
    }
    return {language: name for language, name in names.items() if name}


def plurals() -> dict[str, str]:
    """By language, as gettext writes them: an expression that gives the number of the form for `n`."""
    languages = (name for name in localedata.locale_identifiers() if "_" not in name)
    rules = {name: plural.to_gettext(Locale(name).plural_form) for name in sorted(languages)}
    # `e` is the exponent of a number such as 1.2M, which gettext lacks and Yizhan never writes.
    return {name: rule.partition("plural=")[2].rstrip(";").replace("e", "0") for name, rule in rules.items()}


if __name__ == "__main__":
    data = {
        "credit": CREDIT,
        "places": places(),
        "currencies": currencies(),
        "languages": languages(),
        "plurals": plurals(),
    }
    TARGET.write_text(json.dumps(data, ensure_ascii=False), encoding="utf-8")
