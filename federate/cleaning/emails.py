"""Email addresses in lower case, checked by email-validator. It is never let look anything up."""

from functools import lru_cache

import pyarrow as pa
import pyarrow.compute as pc

from federate.cleaning.columns import map_distinct
from federate.cleaning.steps import BLANKS, LATIN_CAPITALS, LATIN_SMALL

_ATOM = f"[{LATIN_CAPITALS}{LATIN_SMALL}0-9_+'-]+"
_USUAL = rf"^{_ATOM}(?:\.{_ATOM})*@[A-Za-z0-9.-]+$"
_LONGEST_USUAL = 64
_LONGEST = 1000


def clean_email(text: str) -> str | None:
    from email_validator import EmailNotValidError, validate_email

    text = text.strip(BLANKS)
    if text[:7].lower() == "mailto:":
        text = text[7:].partition("?")[0]
    if len(text) > _LONGEST:
        return None
    try:
        return validate_email(text, check_deliverability=False, allow_display_name=True).normalized.lower()
    except EmailNotValidError:
        return None


@lru_cache(maxsize=50_000)
def _kept_domain(domain: str) -> str | None:
    return domain if clean_email(f"a@{domain}") == f"a@{domain}" else None


def usual_emails(texts: pa.Array) -> pa.Array:
    """Short addresses in Latin letters. The library judges only their domains."""
    is_short = pc.less_equal(pc.binary_length(texts), _LONGEST_USUAL)
    usual = pc.utf8_lower(pc.if_else(pc.and_(is_short, pc.match_substring_regex(texts, _USUAL)), texts, None))
    domains = pc.list_element(pc.split_pattern(usual, "@"), 1)
    return pc.if_else(map_distinct(domains, _kept_domain).is_valid(), usual, None)
