"""Amounts of memory, as people write them."""

import re


def parse_size(text: str) -> int:
    found = re.fullmatch(r"(\d{1,15}(?:\.\d+)?) ?([MGT])I?B?", text.upper())
    if not found:
        raise ValueError("write a size such as 500MB or 4GB.")
    size = int(float(found[1]) * 2 ** {"M": 20, "G": 30, "T": 40}[found[2]])
    if not 2**20 <= size <= 2**50:
        raise ValueError("write a size from 1MB to 1024TB.")
    return size
