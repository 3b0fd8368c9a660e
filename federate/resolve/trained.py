"""A learned LinkMap's model with what it was trained on, and whether it still fits."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from federate.config.project import Project
from federate.errors import DataError
from federate.learn.fields import Table
from federate.learn.model import Model

# A model of fewer records than FEW is trained again once there are GROWTH times as many.
FEW, GROWTH = 10_000, 4
_SETTINGS = ("class", "within", "properties", "kinds", "budget")
Coverage = dict[str, dict[str, float]]  # by source and property, the share of the records that have it


@dataclass(frozen=True)
class Trained:
    settings: dict[str, Any]
    paths: Mapping[str, Sequence[str]]  # the predicates of each property that was found in the data
    coverage: Coverage
    model: Model

    @property
    def columns(self) -> set[str]:
        """The properties that the model compares."""
        return {name for one in self.model.fields for names in one.columns.values() for name in names}

    def dumps(self) -> bytes:
        about = {"settings": self.settings, "paths": self.paths, "coverage": self.coverage}
        head = json.dumps(about, indent=1, ensure_ascii=False).removesuffix("\n}")
        return f'{head},\n"model": {self.model.to_json().strip()}\n}}\n'.encode()

    @classmethod
    def loads(cls, content: bytes) -> "Trained":
        try:
            stored = json.loads(content)
            model = Model.from_json(json.dumps(stored["model"]))  # first, since it has the format
            paths = {name: tuple(map(str, steps)) for name, steps in stored["paths"].items()}
            coverage = {
                source: {name: float(share) for name, share in own.items()}
                for source, own in stored["coverage"].items()
            }
            if not all(len(steps) in (1, 2) for steps in paths.values()) or coverage.keys() - model.sources:
                raise ValueError
            return cls(dict(stored["settings"]), paths, coverage, model)
        except (ValueError, KeyError, TypeError, AttributeError, OverflowError, RecursionError):
            raise DataError("it is not a model that federate wrote.") from None

    def is_outgrown(self, records: int) -> bool:
        return self.model.records < FEW and records >= GROWTH * self.model.records

    def misfit(self, settings: Mapping[str, Any], coverage: Coverage, records: int) -> str | None:
        """Why it must be trained again. One changed row among many is never a reason."""
        for key in sorted(settings.keys() | self.settings.keys()):
            if settings.get(key) != self.settings.get(key):
                return f"its `{key}` setting has changed"
        for source, now in coverage.items():
            if (then := self.coverage.get(source)) is None:
                return f"'{source}' had no records"
            for name in sorted(now.keys() - then.keys()):
                if now[name] > 0.5:
                    return f"most records of '{source}' now have {name}"
            for name in sorted(self.columns & then.keys() - now.keys()):
                if then[name] > 0.5:
                    return f"no record of '{source}' has {name} any more"
        if self.is_outgrown(records):
            return f"it was trained on {self.model.records:,} records, and there are now {records:,}"
        return None

    def shortfall(self, coverage: Coverage, records: int) -> str | None:
        """What training it again would gain."""
        for source, now in coverage.items():
            if new := sorted(now.keys() - self.coverage[source].keys()):
                return f"does not read {', '.join(new)} of '{source}'"
        if records >= GROWTH * self.model.records:
            return f"was trained on {self.model.records:,} records, and there are now {records:,}"
        return None


def settings_of(project: Project, name: str) -> dict[str, Any]:
    """Those that training depends on, as written, so that they hold no secret."""
    config, written = project.config, project.written["linkmaps"][name]
    sources = config.sources_of(config.linkmaps[name])
    unique = [source for source in sources if config.sources[source].unique]
    settings = {"sources": sorted(sources), "unique": sorted(unique), "within": True}
    return settings | {key: written[key] for key in _SETTINGS if key in written}


def coverage_of(tables: Sequence[Table]) -> Coverage:
    return {
        name: {
            column: round(1 - rows[column].null_count / len(rows), 3)
            for column in rows.column_names
            if rows[column].null_count < len(rows)
        }
        for name, rows, _ in tables
    }
