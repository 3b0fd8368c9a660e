"""Texts with several readings, such as 04/06/1991 and 1.234, and how a column settles which is meant."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

ANY = ""
# What a text means under each convention that it fits, or under ANY if conventions do not bear on it.
# An empty meaning is a likely slip under that convention, and so no evidence against it.
Readings = Mapping[str, str]
# A column's convention stands although one value in so many says otherwise. Those are slips.
_SLIP = 100


def chosen(readings: Readings, convention: str) -> str | None:
    """Without a convention, only what every reading agrees on."""
    if convention or ANY in readings:
        return readings.get(convention) or readings.get(ANY) or None
    meanings = set(readings.values())
    return meanings.pop() if len(meanings) == 1 else None


@dataclass(frozen=True)
class Ambiguity:
    readings: Callable[[str], Readings]
    conventions: Sequence[str]
    position: int  # of the argument that names one

    def check(self, convention: str) -> None:
        if convention and convention not in self.conventions:
            raise ValueError(f"is not {_either(self.conventions)}")

    def settle(self, texts: Iterable[str]) -> tuple[str, int]:
        """The convention that these distinct texts show, or ANY and how many then stay ambiguous."""
        misfits, ambiguous = dict.fromkeys(self.conventions, 0), 0
        for readings in map(self.readings, texts):
            if readings and ANY not in readings:
                ambiguous += chosen(readings, ANY) is None
                for convention in misfits.keys() - readings.keys():
                    misfits[convention] += 1
        best, second, *_ = sorted(misfits, key=misfits.__getitem__)
        is_clear = misfits[second] >= max(1, misfits[best] * _SLIP)
        return (best, 0) if is_clear else (ANY, ambiguous)

    def why(self, text: str, constants: Sequence[str | None]) -> str | None:
        readings = self.readings(text)
        convention = constants[self.position] if len(constants) > self.position else ANY
        if convention and readings and not chosen(readings, convention):
            return f'does not fit "{convention}", by which its column is read'
        if convention == ANY and readings and not chosen(readings, ANY):
            return f"is ambiguous, and its column does not settle it; {self.remedy(readings)}"
        return None

    def remedy(self, conventions: Iterable[str]) -> str:
        return f"give {_either(conventions)} as argument {self.position + 1}"


def _either(conventions: Iterable[str]) -> str:
    return " or ".join(f'"{convention}"' for convention in conventions)
