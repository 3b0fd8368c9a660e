"""What a column's values say about it, whatever its name."""

import re
from statistics import median

from federate.cleaning.dates import MONTH_NUMBERS, read_date
from federate.config.kinds import Kind
from federate.learn.forms.names import HONORIFICS
from federate.learn.forms.quantities import read_amount, read_position
from federate.learn.schema import lexicon
from federate.learn.schema.columns import Column

# Real columns have typos and strays, so no test asks for every value.
MOST = 0.7
_HONORIFICS = frozenset(HONORIFICS.split("|"))
_EMAIL = re.compile(r"[^@\s]+@[^@\s]+\.\w+")
_URL = re.compile(r"(?i)(https?://|www\.)\S+$")
_DATE_SHAPE = (
    r"(9{4}([-/.| ])99?\2(99?)|99?([-/.|])99?\4(99|9{4})|99? 99? 9{4}|9{4}a99?a99?a|9{8})([a ]99?:.*)?"
    r"|(a,? )?(99?a?[-./ ]*(a )?a[-.,/ ]+(a )?(99|9{4})|a\.? 99?a?,? 9{4}|9{4}[-/ ]a[-/ ]99?)( 99?:.*)?"
)
_PHONE_SHAPE = r"(?=(\D*9){7,15}(\D*|\D*[a#].*)$)\+?[9 ()./-]+( ?[a#]\.? ?9+)?"
# Bare digits, decimals, US social security numbers, ISBNs, IP addresses and ranges of years or pages.
_OTHER_NUMBERS = r"9+|-?9+\.9+|999-99-9999|9+(-9+){3}-9|9-9+-9+-9|(9{1,3}\.){3}9{1,3}|9{4} ?-+ ?9{4}"
_AMOUNT_SHAPE = r"[-+]?([$€£¥]|a )? ?-?(9[9,.]*|\.9+|9{1,3}( 999)+([.,]9+)?) ?([$€£%]| a\.?)?|'99"
_DURATION_SHAPE = r"9{1,3}:99(:99)?|9+ ?a 9+ ?a( 9+ ?a)?"
_POSTCODE = re.compile(
    r"(?i)[a-z]{1,2}\d[a-z\d]? ?\d[a-z]{2}|[a-z]\d[a-z] ?\d[a-z]\d|\d{4} [a-z]{2}|\d{5}-\d{4}"
)
_INITIALS = re.compile(r"(?:[^\W\d]\.[ -]?)+")


def _is_date(text: str) -> bool:
    if re.search(r"\b[^\W\d]{3}", text) and MONTH_NUMBERS.keys().isdisjoint(
        re.findall("[a-z]+", text.lower())
    ):
        return False
    digits = read_date(text)
    if (
        not digits
        or not "1000" <= digits[:4] <= "2199"
        or (text.isdigit() and not "15" <= digits[:2] <= "20")
    ):
        return False
    smaller, larger = sorted((digits[4:6], digits[6:]))
    return smaller <= "12" and larger <= "31"


def holds_dates(column: Column) -> bool:
    return column.share_shaped(_DATE_SHAPE) >= MOST and column.share(_is_date) >= MOST


def holds_amounts(column: Column) -> bool:
    return column.share_shaped(f"{_AMOUNT_SHAPE}|{_DURATION_SHAPE}") >= MOST


def amounts(column: Column, decimal_comma: bool = False) -> list[float]:
    return sorted(float(amount) for text in column.texts if (amount := read_amount(text, decimal_comma)))


def holds_durations(column: Column) -> bool:
    return column.share_shaped(_DURATION_SHAPE) >= MOST


def holds_years(column: Column) -> bool:
    return column.share(lambda text: re.fullmatch(r"\(?(1[5-9]|20)\d\d(\.0)?\W{0,2}", text)) >= MOST


def holds_honorifics(column: Column) -> bool:
    return column.share_of_words(_HONORIFICS.issuperset) >= 0.5


def digit_share(column: Column) -> float:
    return column.share_shaped("(?s).*9.*")


def holds_few_values(column: Column) -> bool:
    return column.distinct <= 30 and column.variety <= 0.3


def _is_street(words: list[str]) -> bool:
    if len(words) > 1 and words[0] in lexicon.STREET_OPENERS:
        return True
    return not lexicon.STREET_WORDS.isdisjoint(words[1:]) or any(
        word.endswith(lexicon.STREET_ENDINGS) for word in words
    )


def holds_streets(column: Column, least: float = 0.5) -> bool:
    return column.mean_words <= 12 and column.share_of_words(_is_street) >= least


def could_be_names(column: Column) -> bool:
    return (
        column.mean_words <= 4.5
        and digit_share(column) <= 0.2
        and column.share_with(lexicon.ORGANISATION_WORDS) <= 0.1
        and column.share_with(lexicon.FUNCTION_WORDS) <= 0.15
    )


def personal_name_role(column: Column) -> str | None:
    """A short list of common names is enough: it meets a fair share of any column of names."""
    if not could_be_names(column):
        return None
    bare = [[word for word in words if word not in _HONORIFICS] for words in column.words]
    several = sum(len(words) > 1 for words in bare) / max(1, len(bare))
    if several >= MOST:
        turned = column.share_shaped(r"[a' -]+, ?[a. -]+") >= 0.5
        given = column.share_of_words(lambda words: words[-turned] in lexicon.GIVEN_NAMES)
        family = column.share_of_words(lambda words: words[turned - 1] in lexicon.FAMILY_NAMES)
        marked = column.share_of_words(lambda words: words[0] in _HONORIFICS)
        initials = column.share(lambda text: re.search(r"(^| )[^\W\d]\.( |$)", text))
        return "person_name" if given + family + marked + initials / 2 >= 0.25 else None
    given = column.share_with(lexicon.GIVEN_NAMES | _HONORIFICS)
    family = column.share_with(lexicon.FAMILY_NAMES)
    if given >= max(0.2, family):
        return "given_name"
    if family >= 0.06 and family + given >= 0.1 and not holds_few_values(column):
        return "family_name"
    return "given_name" if 0.02 <= column.share(_INITIALS.fullmatch) <= 0.5 else None


def unmistakable_role(column: Column) -> str | None:
    """The roles whose values overrule any header."""
    if column.share(_EMAIL.search) >= MOST and column.mean_words <= 10:
        return "email" if column.share_shaped(r"\S+|.*<.*") >= MOST else None
    if column.share(_URL.match) >= MOST:
        return "url"
    if column.share_shaped("9{8}") < 0.5 and holds_dates(column):
        return "date"
    if column.share_shaped(r"(?s).*9[.°]9.*[ ,;].*9[.°]9.*") >= MOST and column.share(read_position) >= MOST:
        return "point"
    return "honorific" if holds_honorifics(column) else None


def _role_of_digits(column: Column) -> str | None:
    if holds_dates(column):
        return "date"
    if holds_years(column):
        return "year"
    if column.share(_POSTCODE.fullmatch) >= 0.5:
        return "postcode"
    if holds_durations(column):
        return "duration"
    if column.share_shaped(".*[$€£¥].*") >= 0.5 and holds_amounts(column):
        return "price"
    if column.share_shaped(_PHONE_SHAPE) >= MOST and column.share_shaped(_OTHER_NUMBERS) < 0.5:
        return "phone"
    if column.share_shaped("9+") >= MOST:
        size = median(map(len, column.texts))
        if size >= 7 and column.share(lambda text: len(text) == size) >= MOST:
            return "identifier" if column.share(lambda text: text.endswith("000")) < 0.3 else None
    return None


def role_by_values(column: Column) -> str | None:
    if digit_share(column) >= MOST and (role := _role_of_digits(column)):
        return role
    if column.share_of_words(lexicon.GENDERS.issuperset) >= 0.9:
        return "gender"
    if holds_streets(column):
        return "street"
    if column.mean_words <= 2.5 and digit_share(column) <= 0.2:
        for role, words, least in (
            ("country", lexicon.COUNTRIES, 0.6),
            ("region", lexicon.REGIONS, 0.6),
            ("city", lexicon.CITIES, 0.3),
        ):
            if column.share_with(words) >= least:
                return role
    if role := personal_name_role(column):
        return role
    return (
        "organisation"
        if column.mean_words <= 12 and column.share_with(lexicon.ORGANISATION_WORDS) >= 0.4
        else None
    )


def plain_kind(column: Column) -> Kind:
    """The kind of a column that has no role."""
    if holds_amounts(column):
        return "number"
    if holds_few_values(column) and column.mean_words <= 3:
        return "category"
    unbroken = column.share_shaped(r"\S+") >= MOST
    if (
        unbroken
        and column.share(lambda text: len(text) >= 5 and 4 * sum(map(str.isdigit, text)) >= len(text)) >= MOST
    ):
        return "identifier"
    return "word" if unbroken or column.mean_words < 1.5 else "text"
