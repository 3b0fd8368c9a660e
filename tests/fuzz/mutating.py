"""Valid samples, slightly damaged. FEDERATE_TEST_SEEDS=100 tries a hundred times as many, at random."""

import copy
import os
import re
from contextlib import contextmanager

from hypothesis import Phase, settings
from hypothesis import strategies as st

from federate import FederateError

SCALE = int(os.environ.get("FEDERATE_TEST_SEEDS", 1))
ODD_TEXTS = [
    *"\0\r\n\t \"'\\,;|#<>&%{}[]():=?*+-./@^$",
    *("\ufeff", "\u2028", "\x1f", "\x85", "é", "e\u0301", "İ", "ß", "²", "٣", "１", "😀", "\uffff"),
    *("\\u0000", "\\ud800", "\\U00110000", "&#0;", "%ff", "${HOME}", "..", "[" * 200),
    *("0", "-1", "1e999", "NaN", "inf", "4294967296", "9" * 20, "9" * 5000, "true", "null"),
]
ODD_VALUES = [None, True, 0, -1, 1, 99, 2**31, 10**30, 10**400, 0.5, 1e308, float("inf"), float("nan")]
ODD_VALUES += ["", "x", "\0", "\ud800", "../x", "a b", "9" * 5000, [], [[]], [0], [""], [None], {}, {"": {}}]
_PIECE = re.compile(r'"[^"\n]*"|\w+|\s+|.', re.DOTALL)


def examples(count):
    return settings(max_examples=count * SCALE, derandomize=SCALE == 1, phases=[Phase.generate])


@contextmanager
def may_be_refused():
    try:
        yield
    except FederateError as error:
        assert str(error).strip()


def _changed(text, others, rng):
    pieces = _PIECE.findall(text)
    for _ in range(rng.choice([1, 1, 1, 2, 4])):
        at, other = rng.randrange(len(pieces) + 1), rng.choice(others)
        # A piece of the same sort often leaves the syntax whole, and so gets further.
        own = pieces[at : at + 1]
        alike = [piece for piece in other if own and _sort(piece) == _sort(own[0])]
        start = rng.randrange(len(other))
        odd, swapped = rng.choice(ODD_TEXTS), rng.choice(alike or other)
        new = rng.choice(
            [[], [odd], [f'"{odd}"'], [swapped], [swapped], other[start : start + rng.randint(1, 9)]]
        )
        pieces[at : at + rng.choices([0, 1, 3, len(pieces)], [4, 14, 1, 1])[0]] = new
    return "".join(pieces)


def _sort(piece):
    return piece[0] == '"', piece.isdigit(), piece.isupper(), piece.isalpha(), piece.isspace()


def _randoms():
    return st.randoms(use_true_random=True)


def mutated(*samples):
    pieces = [_PIECE.findall(sample) for sample in samples]
    return _randoms().map(lambda rng: _changed(rng.choice(samples), pieces, rng))


def mutated_bytes(sample):
    def changed(rng):
        data = bytearray(sample)
        for _ in range(rng.randint(1, 3)):
            at = rng.randrange(len(data))
            data[at : at + rng.choice([0, 1, 1, 1, 1, 4])] = rng.choice([b"\0", b"\xff", rng.randbytes(1)])
        return bytes(data)

    return _randoms().map(changed)


def mutated_value(sample):
    """A JSON value with one part of it removed, or replaced by an odd value or by another part."""

    def changed(rng):
        whole = copy.deepcopy(sample)
        (parent, key), (other, its_key) = _somewhere(whole, rng), _somewhere(sample, rng)
        if rng.random() < 0.2:
            del parent[key]
        else:
            parent[key] = copy.deepcopy(rng.choice([*rng.sample(ODD_VALUES, 3), other[its_key]]))
        return whole

    return _randoms().map(changed)


def _somewhere(parent, rng):
    key = rng.choice(list(parent) if isinstance(parent, dict) else range(len(parent)))
    is_deeper = isinstance(parent[key], dict | list) and parent[key] and rng.random() < 0.85
    return _somewhere(parent[key], rng) if is_deeper else (parent, key)
