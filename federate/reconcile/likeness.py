"""How well a cell agrees with a stored name or value, from 0 to 1."""

import re
from collections.abc import Collection, Iterable
from math import isclose

import pyarrow as pa
from rapidfuzz.distance import OSA

from federate.cleaning.dates import date_readings
from federate.cleaning.readers import read_number
from federate.query.words import words_of

# From here up, two values can be spellings of one. Below, they contradict each other.
AGREES = 0.7
# Codes, dates and numbers that differ a little are more likely a slip than others, but do not agree.
_NEAR_MISS = 0.5
_ABBREVIATED = 0.75
_RUN_TOGETHER = 0.97
_LEAST_FOR_WORDS = 0.6
_MOST_WORDS = 40
_PHONE = re.compile(r"\+?[0-9 ()./-]+")
_PHONE_DIGITS = 7
_DIGIT = re.compile(r"\d")

Words = tuple[str, ...]


class Likeness:
    """Keeps each text's words, since Arrow splits many texts about as fast as one."""

    def __init__(self) -> None:
        self._words: dict[str, Words] = {}

    def learn(self, texts: Iterable[str]) -> None:
        if new := list(set(texts).difference(self._words)):
            found = words_of(pa.array(new, pa.large_string())).to_pylist()
            self._words |= {text: tuple(words or ()) for text, words in zip(new, found, strict=True)}

    def words(self, text: str) -> Words:
        if text not in self._words:
            self.learn([text])
        return self._words[text]

    def of_names(self, given: str, stored: str) -> float:
        """Case, accents, punctuation and the order of words make no difference."""
        if "@" in given and "@" in stored:
            return _of_codes(given.strip().lower(), stored.lower())
        return _of_words(self.words(given), self.words(stored), 0.6)

    def of_values(self, given: str, stored: str) -> float:
        given = given.strip()
        if given == stored:
            return 1
        if "@" in given and "@" in stored:
            return _of_codes(given.lower(), stored.lower())
        if (figures := _of_figures(given, stored)) is not None:
            return figures
        one, other = self.words(given), self.words(stored)
        if one and "".join(one) == "".join(other):
            return 1
        # A cell often holds a part of the value, such as one of its authors, or the reverse.
        return max(_of_words(one, other, 0.75), _of_words(other, one, 0.75))


def days_of(text: str) -> set[str]:
    """Every day that a text may mean."""
    return set(filter(None, date_readings(text).values())) if _DIGIT.search(text) else set()


def phone_digits(text: str) -> str:
    """Without leading zeros, which a country code replaces. Empty unless the text is spelt like a phone."""
    digits = re.sub("[^0-9]", "", text).lstrip("0") if _PHONE.fullmatch(text) else ""
    return digits if len(digits) >= _PHONE_DIGITS else ""


def _of_figures(given: str, stored: str) -> float | None:
    """None unless they are dates, numbers or phones."""
    days, stored_days = days_of(given), days_of(stored)
    if days and stored_days:
        return max(_of_codes(one, other) for one in days for other in stored_days)
    if _is_year_of(given, stored_days) or _is_year_of(stored, days):
        return AGREES
    number, stored_number = read_number(given), read_number(stored)
    if not (number.is_nan() or stored_number.is_nan()):
        is_rounded = "." in given + stored and isclose(number, stored_number)
        return 1 if number == stored_number or is_rounded else _of_codes(given, stored)
    digits, stored_digits = phone_digits(given), phone_digits(stored)
    if digits and stored_digits:
        is_same = digits.endswith(stored_digits) or stored_digits.endswith(digits)
        return 1 if is_same else _of_codes(digits, stored_digits)
    return None


def _is_year_of(text: str, days: Collection[str]) -> bool:
    return any(day[:4] == text for day in days)


def _of_codes(one: str, other: str) -> float:
    return 1 if one == other else _NEAR_MISS * (OSA.distance(one, other) == 1 and len(one) > 3)


def _of_words(given: Words, stored: Words, given_share: float) -> float:
    """Pairs the words off, closest first, and weighs how much of each text the pairs cover."""
    if not (given and stored):
        return 0
    if sorted(given) == sorted(stored):
        return 1
    given, stored = given[:_MOST_WORDS], stored[:_MOST_WORDS]
    pairs = [
        (fit, at, to) for at, a in enumerate(given) for to, b in enumerate(stored) if (fit := _fit(a, b))
    ]
    own, others = dict[int, float](), dict[int, float]()
    for fit, at, to in sorted(pairs, reverse=True):
        if at not in own and to not in others:
            own[at] = others[to] = fit
    likeness = given_share * _covered(given, own) + (1 - given_share) * _covered(stored, others)
    if _has_odd_number(given, own) and _has_odd_number(stored, others):
        return min(likeness, _NEAR_MISS)
    # A space may be lost or misplaced.
    edits, length = OSA.distance("".join(given), "".join(stored)), sum(map(len, given))
    if len(given) != len(stored) and edits <= 1 and length > 4 * edits:
        return max(likeness, _RUN_TOGETHER - edits / length)
    return min(likeness, _RUN_TOGETHER)


def _fit(one: str, other: str) -> float:
    if one == other:
        return 1
    if one.isdigit() or other.isdigit():
        return 0
    spelling = OSA.normalized_similarity(one, other, score_cutoff=_LEAST_FOR_WORDS)
    if spelling:  # a second edit counts double: Austria is no spelling of Australia
        spelling -= (OSA.distance(one, other) - 1) / max(len(one), len(other))
    if _DIGIT.search(one) and _DIGIT.search(other):
        return min(spelling, _NEAR_MISS)
    return max(spelling, _ABBREVIATED * (one.startswith(other) or other.startswith(one)))


def _covered(words: Words, fits: dict[int, float]) -> float:
    # An initial counts nearly as much as a short word.
    weights = [len(word) + 2 for word in words]
    return sum(weights[at] * fit for at, fit in fits.items()) / sum(weights)


def _has_odd_number(words: Words, fits: dict[int, float]) -> bool:
    return any(_DIGIT.search(word) and fits.get(at, 0) <= _NEAR_MISS for at, word in enumerate(words))
