"""All that was learned, as one value and as readable JSON."""

import json
import zlib
from dataclasses import asdict, dataclass
from typing import Any

import numpy as np

from federate.arrays import Floats
from federate.errors import DataError
from federate.learn.candidates import Pass
from federate.learn.comparers import Frequencies
from federate.learn.counts import Counts
from federate.learn.fields import Field, Spelling
from federate.learn.measures import Measure
from federate.learn.weights import Weights
from federate.match.pairing import Pairing

FORMAT = 1


@dataclass(frozen=True)
class Model:
    sources: list[str]
    pairing: Pairing
    records: int
    fields: list[Field]
    measures: list[Measure]
    passes: list[Pass]
    prior: Floats  # bits, by Records.source_pairs
    weights: list[Weights]
    frequencies: list[Frequencies]
    shares: list[float]

    def importance(self) -> list[float]:
        """Each field's share in telling matches from others."""
        return self.shares

    def to_json(self) -> str:
        stored = {
            "format": FORMAT,
            "sources": self.sources,
            "within": self.pairing.within,
            "unique": sorted(self.pairing.unique_sources),
            "records": self.records,
            "fields": list(map(asdict, self.fields)),
            "measures": list(map(asdict, self.measures)),
            "passes": list(map(asdict, self.passes)),
            "prior": self.prior.tolist(),
            "weights": [[w.parents, w.bits.tolist()] for w in self.weights],
            "shares": self.shares,
            "frequencies": [
                [f.values.encoded(), f.tokens and f.tokens.encoded(), f.documents] for f in self.frequencies
            ],
        }
        return json.dumps(stored, indent=1, ensure_ascii=False)

    @classmethod
    def from_json(cls, text: str) -> "Model":
        try:
            stored: dict[str, Any] = json.loads(text)
            return cls(
                stored["sources"],
                Pairing(stored["within"], frozenset(stored["unique"])),
                stored["records"],
                [Field(**f | {"spelling": Spelling(**f["spelling"])}) for f in stored["fields"]],
                [Measure(**m) for m in stored["measures"]],
                [Pass(**p) for p in stored["passes"]],
                np.array(stored["prior"]),
                [Weights(parents, np.array(bits)) for parents, bits in stored["weights"]],
                [
                    Frequencies(Counts.decoded(v), t and Counts.decoded(t), d)
                    for v, t, d in stored["frequencies"]
                ],
                stored["shares"],
            )
        except (ValueError, KeyError, TypeError, zlib.error) as error:
            raise DataError(f"it is not a model that federate wrote ({error}).") from None
