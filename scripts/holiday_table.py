#!/usr/bin/env python3
"""Writes internal/trigger/holidays.txt to standard output. It needs the package holidays (MIT licence)."""

from collections import Counter
from datetime import date

import holidays

YEARS = range(2020, 2071)
COUNTRIES = (
    "AR AT AU BE BG BJ BR CA CH CY CZ DE DK EE ES FI FR GB GR HR HU IE IS IT JP KE KR LT LU LV MT MW MX NC NL NO NZ "
    "PL PT RO RS RU SE SI SK TH UA US ZA"
).split()


def days(country: str, subdiv: str | None = None, categories: tuple[str, ...] = ("public",)) -> dict[date, str]:
    return dict(holidays.country_holidays(country, subdiv=subdiv, years=YEARS, categories=categories, language="en_US"))


def kept_by_most(country: str, regions: list[str], categories: tuple[str, ...] = ("public",)) -> set[date]:
    votes = Counter(day for region in regions for day in days(country, region, categories))
    return {day for day, count in votes.items() if count >= 0.7 * len(regions)}


def optional(country: str, *names: str) -> set[date]:
    return {day for day, name in days(country, categories=("optional",)).items() if any(n in name for n in names)}


def days_off(country: str) -> set[date]:
    """The national holidays, and the days that the country commonly takes off besides."""
    national = set(days(country))
    match country:
        case "GB":
            return set(days(country, "ENG"))
        case "AU":
            return national | kept_by_most(country, "ACT NSW NT QLD SA TAS VIC WA".split())
        case "CH":
            cantons = [code for code in holidays.Switzerland.subdivisions if len(code) == 2]
            return national | kept_by_most(country, cantons, ("public", "de_facto"))
        case "CA":
            return national | set(days(country, categories=("government",)))
        case "SE":
            return set(holidays.Sweden(years=YEARS, include_sundays=False, categories=("public", "de_facto")))
        case "BR":
            return national | optional(country, "Carnival", "Corpus Christi")
        case "DK":
            return national | optional(country, "Constitution Day")
    return national


print(f"# Public holidays, from the Python package holidays {holidays.__version__} (Vacanza Team, MIT licence).")
print("# Written by scripts/holiday_table.py. A line is a country, a year, and each day as month and day.")
for country in COUNTRIES:
    off = sorted(days_off(country))
    for year in YEARS:
        print(country, year, *(f"{day:%m%d}" for day in off if day.year == year))
