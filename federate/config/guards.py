"""The table [guards]: how much one refresh may change before it is held."""

from typing import Annotated

from pydantic import Field

from federate.config.strict import Strict

Share = Annotated[float, Field(ge=0, le=1)]  # 1 turns a guard off


class Limits(Strict):
    shrink: Share = 0.2  # of a source's rows or records, against the last build
    decline: Share = 0.4  # of the same, against the most that it has had
    replace: Share = 0.2  # of its records
    merge: Share = 0.05  # of its entities
    split: Share = 0.1  # of its entities of several records
    minimum: int = Field(default=10, ge=1)
    files: bool = True

    def is_unusual(self, count: int, whole: int, share: float) -> bool:
        """A handful is an ordinary edit however small the whole, and half a handful even if it is most."""
        return count > share * whole and count * (2 if 2 * count > whole else 1) >= self.minimum


class Guards(Limits):
    sources: dict[str, Limits] = Field(default_factory=dict)

    def of(self, source: str) -> Limits:
        own = self.sources.get(source)
        return self.model_copy(update=own.model_dump(exclude_unset=True)) if own else self
