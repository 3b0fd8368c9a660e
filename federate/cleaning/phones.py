"""Phone numbers in E.164, by libphonenumber's rules."""

import re
from functools import cache

import pyarrow as pa
import pyarrow.compute as pc

from federate.cleaning.characters import joined, rewritten

_USUAL = r"^\+?[0-9(][0-9 ().-]{4,30}[0-9]$"
_SAVED_AS_FLOAT = re.compile(r"^(\d+)\.0$")
_EXTENSION = re.compile(r"[^\W\d_]+\W*\d+\W*$")
_LETTER_AFTER_DIGIT = re.compile(r"\d[\W_]*[^\W\d_]")
_SECOND_NUMBER = re.compile(r"(?:\d[^\d/]*){9}/\W*\d")
_PLACEHOLDER = f"^(?:{'|'.join(f'{digit}+' for digit in range(10))})$"


def check_region(region: str) -> None:
    import phonenumbers

    if region and region.upper() not in phonenumbers.SUPPORTED_REGIONS:
        raise ValueError('is not a country code such as "US" or "GB"')


def clean_phone(text: str, region: str = "") -> str | None:
    """A number counts if it is whole and of a possible length. Whether it is assigned changes by the year."""
    import phonenumbers

    known = region.upper() if region.upper() in phonenumbers.SUPPORTED_REGIONS else None
    try:
        number = phonenumbers.parse(_SAVED_AS_FLOAT.sub(r"\1", text), known)
    except phonenumbers.NumberParseException:
        return None
    if phonenumbers.is_possible_number_with_reason(number) != phonenumbers.ValidationResult.IS_POSSIBLE:
        return None
    if re.match(_PLACEHOLDER, str(number.national_number)) or _SECOND_NUMBER.search(text):
        return None
    # The library would dial the letters of "030 123456 Fax" on a keypad.
    if _LETTER_AFTER_DIGIT.search(_EXTENSION.sub("", text) if number.extension else text):
        return None
    extension = f";ext={number.extension}" if number.extension else ""
    return phonenumbers.format_number(number, phonenumbers.PhoneNumberFormat.E164) + extension


@cache
def _plan(region: str) -> tuple[str, str, str, str] | None:
    """The country code, and patterns for a number, for starts that need thought, and for the trunk's rest."""
    import phonenumbers

    own = phonenumbers.PhoneMetadata.metadata_for_region(region.upper())
    if not own or not own.country_code:
        return None
    main = phonenumbers.PhoneMetadata.metadata_for_region(
        phonenumbers.region_code_for_country_code(own.country_code)
    )
    if not (main and main.general_desc and own.general_desc):
        return None
    lengths = set(main.general_desc.possible_length) & set(own.general_desc.possible_length)
    lengths -= {*main.general_desc.possible_length_local_only, *own.general_desc.possible_length_local_only}
    national = "|".join(f"[0-9]{{{length}}}" for length in sorted(lengths))
    starts = "0", own.country_code, own.national_prefix_for_parsing, main.national_prefix_for_parsing
    odd = "|".join(f"(?:{start})" for start in (*starts, own.international_prefix) if start)
    # Other trunk prefixes are left to the library, since some of them rewrite the number.
    is_plain = own.national_prefix_for_parsing == "0" and own.international_prefix == "00"
    trunk = f"^0(?:{own.general_desc.national_number_pattern})$" if is_plain else "^$"
    whole = rf"^(?:\+{own.country_code}|0)?(?P<national>{national})$"
    return (f"+{own.country_code}", whole, f"^(?:{odd})", trunk) if lengths else None


def _dialled(character: str) -> str:
    return character if character in "+0123456789" else ""


def usual_phones(texts: pa.Array, region: str = "") -> pa.Array:
    """The region's own numbers, in digits and punctuation alone."""
    if not (plan := _plan(region)):
        return pa.nulls(len(texts), texts.type)
    code, whole, odd, trunk = plan
    dialled = rewritten(texts.fill_null(""), _dialled)
    national = pc.struct_field(pc.extract_regex(dialled, whole), "national")
    is_usual = pc.and_not(
        pc.match_substring_regex(texts, _USUAL), pc.match_substring_regex(national, f"{odd}|{_PLACEHOLDER}")
    )
    is_usual = pc.and_not(is_usual, pc.ends_with(texts, ".0"))
    is_trunk = pc.starts_with(dialled, "0")
    if is_trunk.true_count:
        is_usual = pc.and_(is_usual, pc.or_(pc.invert(is_trunk), pc.match_substring_regex(dialled, trunk)))
    return pc.if_else(is_usual, joined([pa.scalar(code, texts.type), national], ""), None)
