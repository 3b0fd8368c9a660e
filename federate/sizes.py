"""Amounts of memory, as people write them."""

import re


def parse_size(text: str) -> int:
    found = re.fullmatch(r"(\d{1,15}(?:\.\d+)?) ?([MG])I?B?", text.upper())
    if not found:
        raise ValueError("write a size such as 500MB or 4GB.")
    return int(float(found[1]) * 2 ** {"M": 20, "G": 30}[found[2]])
