"""Made-up people, written down several times and with errors, for learned LinkMaps."""

import csv
import io
import random

from tests.steward.people import people

LEARN = '[linkmaps.people]\nclass = "ex:Person"\nlearn = true\n'
COLUMNS = ("id", "givenName", "familyName", "birthDate", "telephone", "city")


def word(rng, syllables):
    return "".join(rng.choice("bdfgklmnprstvz") + rng.choice("aeiou") for _ in range(syllables)).title()


def persons(count, seed=0):
    rng = random.Random(seed)
    given, family, cities = ([word(rng, 3) for _ in range(size)] for size in (count // 3, count, 8))
    return [
        {
            "givenName": rng.choice(given),
            "familyName": rng.choice(family),
            "birthDate": f"{rng.randrange(1940, 2000)}-{rng.randrange(1, 13):02}-{rng.randrange(1, 29):02}",
            "telephone": str(rng.randrange(2 * 10**9, 10**10)),
            "city": rng.choice(cities),
        }
        for _ in range(count)
    ]


def damaged(person, rng, blank=0.1):
    def cell(name, text):
        if name.endswith("Name") and rng.random() < 0.2:
            return text[:3] + text[4:]
        return "" if rng.random() < blank else text

    return {name: cell(name, text) for name, text in person.items()}


def table(rows):
    text = io.StringIO()
    writer = csv.DictWriter(text, COLUMNS, lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def crowd(folder, settings=LEARN, count=120, **options):
    """hr has the first two thirds, and crm the last two, some twice. An id starts with the person."""
    rng, everyone = random.Random(1), list(enumerate(persons(count)))
    hr = [{"id": at, **person} for at, person in everyone[: 2 * count // 3]]
    crm = [
        {"id": f"{at}{copy}", **damaged(person, rng)}
        for at, person in everyone[count // 3 :]
        for copy in "ab"[: 1 + (at % 4 == 0)]
    ]
    truth = "".join(
        f"{name},{row['id']},{str(row['id']).rstrip('ab')}\n"
        for name, rows in (("hr", hr), ("crm", crm))
        for row in rows
    )
    files = {"truth.csv": f"source,id,entity\n{truth}", **options.pop("files", {})}
    return people(folder, settings, ["hr"], files, hr=table(hr), crm=table(crm), **options)
