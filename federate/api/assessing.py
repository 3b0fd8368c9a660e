"""Accuracy, validation and quality."""

from __future__ import annotations

from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from federate.api.arguments import checked_page
from federate.api.folder import Folder

if TYPE_CHECKING:
    import pyarrow as pa

    from federate.evaluate.scoring import Evaluation
    from federate.quality.report import Examples, Quality
    from federate.validation.report import Validation


class Assessing(Folder):
    def evaluate(
        self,
        truth: str | PathLike[str] | None = None,
        *,
        across: bool = False,
        type: str | None = None,
        limit: int = 10,
    ) -> Evaluation:
        """Scores the entities against a file with the truth, or else the matching against the decisions."""
        from federate.evaluate.entities import Evaluator

        evaluator = Evaluator(self.snapshot(), across, limit)
        return evaluator.against_decisions() if truth is None else evaluator.against_file(Path(truth), type)

    def validate(
        self,
        *,
        source: str | None = None,
        entity: str | None = None,
        shape: str | None = None,
        limit: int = 100,
        offset: int = 0,
        timeout: float | None = None,
    ) -> Validation:
        """Checks each source's records and the merged entities against the shapes in ontologies/."""
        from federate.base.deadline import Deadline
        from federate.validation.report import Results

        page = checked_page(limit, offset)
        return Results(self.snapshot(), Deadline(timeout), source, entity, shape).page(*page)

    def violations(self, *, timeout: float | None = None) -> pa.Table:
        """Every result of validation, in no order. `source` is null for a merged entity."""
        from federate.base.deadline import Deadline
        from federate.validation.report import Results

        return Results(self.snapshot(), Deadline(timeout)).table

    def quality(
        self,
        source: str | None = None,
        *,
        reference: str | None = None,
        partial: bool = False,
        timeout: float | None = None,
    ) -> Quality:
        """A figure for each measure, source and property. Accuracy is against the `reference` source."""
        from federate.base.deadline import Deadline
        from federate.quality.report import assess
        from federate.quality.survey import Request

        return assess(self.snapshot(), Request(Deadline(timeout), reference, partial), source)

    def quality_examples(
        self,
        measure: str,
        source: str | None = None,
        property: str | None = None,
        type: str | None = None,
        *,
        reference: str | None = None,
        limit: int = 20,
        offset: int = 0,
        partial: bool = False,
        timeout: float | None = None,
    ) -> Examples:
        """What a figure counts as faulty, with the rows that it came from."""
        from federate.base.deadline import Deadline
        from federate.quality.report import Selection, examples
        from federate.quality.survey import Request

        request, selection = (
            Request(Deadline(timeout), reference, partial),
            Selection(measure, source, property, type),
        )
        return examples(self.snapshot(), request, selection, *checked_page(limit, offset))
