"""The [golden] table under full IRIs, checked against what the sources say."""

from collections.abc import Iterable, Iterator, Mapping

import pyarrow.compute as pc

from federate.compiler.literals import KINDS, ZONE
from federate.compiler.values import TEMPORAL, Kind
from federate.config.federation import Config
from federate.config.project import FILE_NAME
from federate.errors import ConfigError, DataError, suggestion
from federate.lift.corpus import Corpus
from federate.lift.statements import Fragment
from federate.match.values import parsed_path
from federate.rdf.dictionary import Dictionary
from federate.rdf.terms import RDF_TYPE, RESOURCE, Term
from federate.snapshot.manifest import GoldenRule

_ISO_TIME = rf"^\d{{4}}-\d\d-\d\d([T ]\d\d:\d\d(:\d\d(\.\d+)?)?)?{ZONE}?$"


def golden_rules(config: Config) -> dict[str, GoldenRule]:
    def iri(written: str, name: str) -> str:
        if not isinstance(term := parsed_path(config, written, f"golden.{name}"), Term):
            raise ConfigError(f"{FILE_NAME}, golden.{name}: '{written}' is a path. Name one property.")
        return term.text

    sources, rules = list(config.sources), {RDF_TYPE: GoldenRule("all", [], None)}
    for name, given in config.golden.items():
        prefer = list(map(sources.index, dict.fromkeys(given.prefer)))
        rules[iri(name, name)] = GoldenRule(given.rule, prefer, given.by and iri(given.by, name))
    return rules


def check_golden(rules: Mapping[str, GoldenRule], corpus: Corpus, live: set[str]) -> Iterator[str]:
    """Warnings, or an error where dates would be put in the wrong order."""
    fragments = [fragment for source in corpus.sources for fragment in source]
    known, dates = (
        live | {fragment.predicate for fragment in fragments},
        {rule.by for rule in rules.values() if rule.by},
    )
    for iri in sorted(dates.union(rules) - known - {RDF_TYPE}):
        yield f"[golden] names <{iri}>, which no source has.{suggestion(iri, known)}"
    check_dates(rules, fragments, corpus.dictionary)


def check_dates(
    rules: Mapping[str, GoldenRule], fragments: Iterable[Fragment], dictionary: Dictionary
) -> None:
    for fragment in (f for f in fragments if any(rule.by == f.predicate for rule in rules.values())):
        if KINDS.get(fragment.type) in (*TEMPORAL, Kind.INTEGER):
            continue
        texts = fragment.objects if fragment.type != RESOURCE else dictionary.take(fragment.objects)
        if len(others := texts.filter(pc.invert(pc.match_substring_regex(texts, _ISO_TIME)))):
            raise DataError(
                f"[golden] orders records by <{fragment.predicate}>, but '{others[0]}' is not a date such as "
                "2024-03-31. Cast it to xsd:date or xsd:dateTime in the mapping."
            )
