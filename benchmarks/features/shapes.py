"""Federations whose shapes are unlike the workload's. Each has the people p:s0/0, p:s0/1 and so on."""

import csv
import random
from collections.abc import Callable, Iterable, Iterator
from itertools import accumulate
from pathlib import Path

PREFIXES = {"ex": "https://example.org/model/", "p": "https://example.org/people/"}
TURTLE = "".join(f"@prefix {name}: <{iri}> .\n" for name, iri in PREFIXES.items())
RULE = """[linkmaps.email]
class = "ex:Person"
match = [{ property = "ex:email" }, { property = "ex:name", compare = "levenshtein", max = 2 }]
"""
SHACL = """@prefix sh: <http://www.w3.org/ns/shacl#> .
ex:Shape a sh:NodeShape ; sh:targetClass ex:Person ;
  sh:property [ sh:path ex:name ; sh:maxCount 1 ], [ sh:path ex:email ; sh:pattern "@" ] .
"""
_SYLLABLES = [
    first + second for first in "bdfghklmnprstvz" for second in ("a", "e", "i", "o", "u", "an", "er")
]
Row = dict[str, object]


def word(number: int) -> str:
    return "".join(random.Random(number).choices(_SYLLABLES, k=2 + number % 3))


def person(number: int, has_typo: bool = False) -> Row:
    given, family = word(number * 7 % 997), word(1000 + number)
    name = f"{given.title()} {family.title()}"
    return {"id": number, "name": name[:-1] if has_typo else name, "email": f"{family}{number}@mail.example"}


class Folder:
    def __init__(self, path: Path) -> None:
        self.path, self.sources = path, list[str]()

    def write(self, name: str, lines: Iterable[str]) -> None:
        (file := self.path / name).parent.mkdir(parents=True, exist_ok=True)
        with file.open("w", encoding="utf-8") as opened:
            opened.writelines(lines)

    def table(self, name: str, rows: Iterator[Row]) -> None:
        """Each column becomes a property. `employer` refers to one of the first source's people."""
        first = next(rows)
        said = "".join(f" ; ex:{column} ?{column}" for column in first if column not in ("id", "employer"))
        people = PREFIXES["p"]
        self.write(
            f"mappings/{name}.rq",
            f"PREFIX ex: <{PREFIXES['ex']}>\nCONSTRUCT {{ ?person a ex:Person{said}"
            + " ; ex:worksFor ?boss" * ("employer" in first)
            + f' }}\nWHERE {{ BIND (IRI(CONCAT("{people}{name}/", ?id)) AS ?person)'
            + f' BIND (IRI(CONCAT("{people}s0/", ?employer)) AS ?boss)' * ("employer" in first)
            + " }\n",
        )
        with (self.path / f"{name}.csv").open("w", encoding="utf-8", newline="") as file:
            (writer := csv.DictWriter(file, list(first))).writeheader()
            writer.writerow(first)
            writer.writerows(rows)
        self.sources.append(
            f'[sources.{name}]\npath = "{name}.csv"\nmapping = "mappings/{name}.rq"\nkey = "id"\n'
        )

    def two_tables(self, count: int, more: Callable[[int], Row]) -> None:
        """The second has every other person of the first."""
        self.table("s0", (person(at) | more(at) for at in range(count)))
        self.table("s1", (person(at, at % 4 == 0) | more(at) for at in range(0, count, 2)))

    def finish(self) -> None:
        prefixes = "".join(f'{name} = "{iri}"\n' for name, iri in PREFIXES.items())
        self.write("ontologies/shapes.ttl", [TURTLE, SHACL])
        self.write(
            "federation.toml", ['base = "https://example.org/"\n[prefixes]\n', prefixes, *self.sources, RULE]
        )


def tiny(folder: Folder, scale: float) -> None:
    """Thirty rows."""
    folder.two_tables(20, lambda _: {})


def wide(folder: Folder, scale: float) -> None:
    """15,000 rows of 300 columns."""
    words = list(map(word, range(5000)))

    def cells(number: int) -> Row:
        draw = random.Random(number).randrange
        return {
            f"c{at}": (words[draw(2 + at * 16)], draw(10**6), "")[at % 3 if draw(5) else 2]
            for at in range(297)
        }

    folder.two_tables(int(10_000 * scale), cells)


def long_text(folder: Folder, scale: float) -> None:
    """15,000 rows with 8 kB of prose each."""
    words, weights = list(map(word, range(30_000))), list(accumulate(1 / rank for rank in range(1, 30_001)))
    folder.two_tables(
        int(10_000 * scale),
        lambda number: {"notes": " ".join(random.Random(number).choices(words, cum_weights=weights, k=1000))},
    )


def many_sources(folder: Folder, scale: float) -> None:
    """200 sources of 100 rows."""
    for source in range(max(2, int(200 * scale))):
        folder.table(f"s{source}", (person(source * 50 + at, source % 2 == 1) for at in range(100)))


def graph(folder: Folder, scale: float) -> None:
    """A million triples of Turtle, with 5,000 predicates and 100,000 blank nodes."""

    def described(number: int) -> str:
        draw, own = random.Random(number).randrange, person(number)
        said = "".join(f' ; ex:p{draw(5000)} "{word(draw(9000))}"' for _ in range(10))
        place = f'[ ex:city "{word(draw(300))}" ; ex:at [ ex:x {draw(90)} ; ex:y {draw(90)}.5 ] ]'
        return (
            f'<{PREFIXES["p"]}s0/{number}> a ex:Person ; ex:name "{own["name"]}" ; '
            f'ex:email "{own["email"]}" ; '
            f"ex:address {place} ; ex:knows <{PREFIXES['p']}s0/{draw(count)}>{said} .\n"
        )

    count = int(50_000 * scale)
    folder.write("s0.ttl", [TURTLE, *map(described, range(count))])
    folder.sources.append('[sources.s0]\npath = "s0.ttl"\n')
    folder.table("s1", (person(at, True) for at in range(0, count, 10)))


def huge_entity(folder: Folder, scale: float) -> None:
    """One entity of 50,000 records, to which 50,000 others refer."""
    count, people = int(50_000 * scale), PREFIXES["p"]
    folder.table("s0", (person(at) for at in range(count)))
    folder.table("s1", (person(count + at) | {"employer": at} for at in range(count)))
    pairs = (f"{people}s0/{at},{people}s0/{at // 2},same\n" for at in range(2, count) if at // 2 != 1)
    ones = (f"{people}s0/{at},{people}s0/0,same\n" for at in (2, 3))
    folder.write("linksets/known.csv", ["a,b,verdict\n", *ones, *pairs])


SHAPES = {one.__name__: one for one in (tiny, wide, long_text, many_sources, graph, huge_entity)}


def generated(work: Path, shape: str, scale: float) -> Path:
    path = work / "shapes" / f"{shape}-{scale:g}"
    if not (path / "federation.toml").exists():
        SHAPES[shape](folder := Folder(path), scale)
        folder.finish()
    return path
