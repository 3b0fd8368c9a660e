"""Each bulk path gives its library's answer, on seeded random input."""

import os
import random

import nameparser
import phonenumbers
import pyarrow as pa

from federate.cleaning.built_in import BUILT_IN
from federate.cleaning.columns import Memo
from federate.cleaning.function import Function, by_row
from federate.cleaning.steps import clean

SCALE = int(os.environ.get("FEDERATE_TEST_SEEDS", 1))


def taken(name, texts, *constants):
    """How many texts the shortcut took. It agrees with the library on those."""
    function = BUILT_IN[name]
    found = function.shortcut(pa.array(texts, pa.large_string()), *constants).to_pylist()
    quick = {text: result or None for text, result in zip(texts, found, strict=True) if result is not None}
    slow = function.many([(text, *constants) for text in quick])
    assert quick == dict(zip(quick, slow, strict=True)), constants
    return len(quick)


def test_ascii_is_cleaned_alike_beside_other_text():
    draw = random.Random(1)
    texts = ["".join(map(chr, draw.choices(range(128), k=8))) for _ in range(300)]
    for step in ("words", "letters", "alphanumeric"):
        assert clean(pa.array(texts), [step]) == clean(pa.array([*texts, "é"]), [step])[:-1]


def test_phones():
    draw, count = random.Random(1), 0
    for region in sorted(phonenumbers.SUPPORTED_REGIONS):
        example = phonenumbers.example_number(region)
        code, national = str(example.country_code), phonenumbers.national_significant_number(example)
        texts = []
        for _ in range(60 * SCALE):
            digits = national[: draw.choice([0, 1, 2, 4])]
            digits += "".join(draw.choices("0123456789", k=len(national) - len(digits) + draw.randint(-2, 2)))
            start = draw.choice(
                ["", "", "", "0", "0", "(0", f"+{code}", f"+{code} (0)", code, "00", "1", "8"]
            )
            texts.append(start + "".join(d + draw.choice([""] * 9 + list(" -.)")) for d in digits).strip())
        count += taken("phone", texts, region)
    assert count > 1000


def test_emails():
    draw = random.Random(2)
    letters = "abcdeXYZ019" * 6 + "._+'-ßøÉŽİıſ %\u0301@"
    domains = ["example.org", "Mail.Example", "a-.org", "xn--bcher-kva.de", "x.test", "a.1", "org", "a..b"]
    texts = [
        "".join(draw.choices(letters, k=draw.choice([0, 1, 5, 9, 70]))) + "@" + draw.choice(domains)
        for _ in range(5000 * SCALE)
    ]
    assert taken("email", texts) > 200


def test_folding():
    draw, letters = random.Random(4), [*map(chr, range(0x180)), *"abcXYZ  " * 60, "\u0301"]
    texts = ["".join(draw.choices(letters, k=draw.randint(0, 6))) for _ in range(5000 * SCALE)]
    assert taken("fold", texts) > 500


def test_names():
    draw, lexicon = random.Random(3), nameparser.Lexicon.default()
    kinds = ["title", "suffix", "particle", "conjunction", "relation", "bound_given", "name", "spelling"]
    entries = sorted({entry for kind in kinds for entry in lexicon.words(kind=kind)})
    known = [word.replace(".", "") for entry in entries for word in entry.split() if max(word) < "ƀ"]

    def word():
        made = "".join(draw.choices("abdeilmnorstvxéøßš", k=draw.randint(2, 7)))
        chosen = draw.choice([made, made, draw.choice(known), draw.choice("AEIJMVY") + "."])
        return draw.choice([str.title, str.title, str.upper, str.lower])(chosen)

    texts = [f"{word()} {word()}" for _ in range(4000 * SCALE)] + list(map(str.title, entries))
    for part in ("givenName", "middleName", "familyName", "honorific", "nameSuffix"):
        assert taken(part, texts) > 500


def test_a_function_runs_once_for_each_distinct_input():
    seen, memo = [], Memo()
    function = Function(by_row(lambda *row: seen.append(row) or "".join(row)), most=3)
    columns = pa.array(["a", "b", "a", None, "a"]), pa.array(["x", "x", "x", "x", "y"])
    for _ in range(2):
        found = function.apply([None, "-", None], columns, memo)
        assert found.to_pylist() == ["a-x", "b-x", "a-x", None, "a-y"]
    assert len(seen) == 3
