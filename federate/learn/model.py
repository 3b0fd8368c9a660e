"""All that was learned, as one value and as readable JSON."""

import json
import re
import zlib
from dataclasses import asdict, dataclass
from functools import partial
from itertools import combinations_with_replacement
from typing import Any

import numpy as np
from pydantic import TypeAdapter

from federate.errors import DataError, NewerFormatError
from federate.learn.candidates.blocking import Pass
from federate.learn.comparers import comparer_for
from federate.learn.comparers.counts import Counts, Frequencies
from federate.learn.comparers.measures import Measure
from federate.learn.fields import Field
from federate.learn.weights.scoring import Judge, Scoring, Weights
from federate.match.pairing import Pairing

FORMAT = 1
_ALONE, _GIVEN = "alone", "when {} agrees"
# Only the innermost lists, which hold numbers, go on one line.
_LIST_OF_NUMBERS = re.compile(r"\[\n[-\d.,e\s]+\n *\]")


@dataclass(frozen=True)
class Model:
    sources: list[str]
    pairing: Pairing
    records: int
    fields: list[Field]
    measures: list[Measure]
    passes: list[Pass]
    judge: Judge
    second_match: list[float]  # by source, see Rivals
    threshold: float  # the probability above which records are linked
    importance: list[float]  # each field's share in telling matches from others
    frequencies: list[Frequencies]

    def to_json(self) -> str:
        stored = {
            "format": FORMAT,
            "trained_on_records": self.records,
            "sources": self.sources,
            "unique": [self.sources[at] for at in sorted(self.pairing.unique_sources)],
            "within": self.pairing.within,
            "threshold": self.threshold,
            "second_match": dict(zip(self.sources, self.second_match, strict=True)),
            "fields": [
                asdict(field) | {"importance": share}
                for field, share in zip(self.fields, self.importance, strict=True)
            ],
            "measures": list(map(asdict, self.measures)),
            "scorings": list(map(self._scoring, self.judge.usual)),
            "scoring_across_sources": self.judge.across and self._scoring(self.judge.across),
            "passes": list(map(asdict, self.passes)),
            "frequencies": [
                {
                    "values": f.values.encoded(),
                    "tokens": [t.encoded() for t in f.tokens],
                    "texts": f.documents,
                }
                for f in self.frequencies
            ],
        }
        text = json.dumps(stored, indent=2, ensure_ascii=False)
        return _LIST_OF_NUMBERS.sub(lambda found: json.dumps(json.loads(found[0])), text) + "\n"

    def _scoring(self, scoring: Scoring) -> dict[str, Any]:
        prior = scoring.prior.reshape(len(self.sources), -1)
        return {
            "prior_bits": {name: prior[pair] for pair, name in _source_pairs(self.sources)},
            "weights": list(map(self._weights, self.measures, scoring.weights)),
        }

    def _weights(self, measure: Measure, weights: Weights) -> dict[str, Any]:
        comparer = comparer_for(measure.method)
        contexts = [_ALONE, *(_GIVEN.format(self.measures[at].name) for at in weights.parents)]
        stored: dict[str, Any] = {
            "measure": measure.name,
            "depends_on": weights.parents,
            "columns_of_bits": contexts,
            "bits": dict(zip(comparer.level_names(), weights.bits.T.tolist(), strict=True)),
        }
        if weights.slopes is not None:
            stored["slopes"] = dict(zip(comparer.feature_names, weights.slopes.tolist(), strict=True))
        return stored

    @classmethod
    def from_json(cls, text: str) -> "Model":
        try:
            stored = json.loads(text)
            if stored["format"] > FORMAT:
                raise NewerFormatError("The model", stored["format"])
            return _read(stored)
        except (ValueError, LookupError, TypeError, AttributeError, OverflowError, zlib.error) as error:
            problem = f"{error} is missing" if isinstance(error, KeyError) else " ".join(str(error).split())
            raise DataError(f"it is not a whole model: {problem[:200]}.") from None


def _read(stored: dict[str, Any]) -> Model:
    sources = TypeAdapter(list[str]).validate_python(stored["sources"])
    measures = TypeAdapter(list[Measure]).validate_python(stored["measures"])
    scoring, across = partial(_read_scoring, sources, measures), stored["scoring_across_sources"]
    model = Model(
        sources=sources,
        pairing=Pairing(bool(stored["within"]), frozenset(map(sources.index, stored["unique"]))),
        records=int(stored["trained_on_records"]),
        fields=TypeAdapter(list[Field]).validate_python(stored["fields"]),
        measures=measures,
        passes=TypeAdapter(list[Pass]).validate_python(stored["passes"]),
        judge=Judge(
            [scoring(stored["scorings"][0]), *map(scoring, stored["scorings"][1:])],
            across and scoring(across),
        ),
        second_match=[float(stored["second_match"][name]) for name in sources],
        threshold=float(stored["threshold"]),
        importance=[float(field["importance"]) for field in stored["fields"]],
        frequencies=[
            Frequencies(Counts.decoded(f["values"]), list(map(Counts.decoded, f["tokens"])), int(f["texts"]))
            for f, _ in zip(stored["frequencies"], measures, strict=True)
        ],
    )
    used = [at for one in model.passes for at in one.measures]
    used += [at for own in model.judge.scorings() for weights in own.weights for at in weights.parents]
    used += [measure.swaps_with or 0 for measure in measures]
    read = [at for measure in measures for at in measure.fields]
    if not (set(used) <= set(range(len(measures))) and set(read) <= set(range(len(model.fields)))):
        raise ValueError("it refers to a measure or a field that it does not list")
    for one in model.passes:
        if one.overlap is not None and measures[one.measures[0]].method not in ("trigrams", "words"):
            raise ValueError("a pass has an overlap, but compares no text")
    if not (0 <= model.threshold <= 1 and all(one.fields for one in measures)):
        raise ValueError("its threshold is not from 0 to 1, or a measure has no field")
    return model


def _source_pairs(sources: list[str]) -> list[tuple[tuple[int, int], str]]:
    pairs = combinations_with_replacement(range(len(sources)), 2)
    return [((a, b), f"{sources[a]} / {sources[b]}") for a, b in pairs]


def _read_scoring(sources: list[str], measures: list[Measure], stored: dict[str, Any]) -> Scoring:
    prior = np.zeros((len(sources),) * 2)
    for pair, name in _source_pairs(sources):
        prior[pair] = float(stored["prior_bits"][name])
    return Scoring(
        prior.ravel(), [_read_weights(*own) for own in zip(measures, stored["weights"], strict=True)]
    )


def _read_weights(measure: Measure, stored: dict[str, Any]) -> Weights:
    comparer, parents = comparer_for(measure.method), list(map(int, stored["depends_on"]))
    bits = np.array([stored["bits"][name] for name in comparer.level_names()], np.float64)
    slopes = [stored["slopes"][name] for name in comparer.feature_names] if "slopes" in stored else None
    by_context = np.ascontiguousarray(bits.reshape(len(bits), len(parents) + 1).T)
    return Weights(parents, by_context, None if slopes is None else np.array(slopes, np.float64))
