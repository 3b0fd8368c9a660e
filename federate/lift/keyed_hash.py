"""federate:keyedHash, which mints the same IRI from the same secret value without giving it away."""

import hmac
import re
import secrets
from functools import cached_property, partial
from pathlib import Path

from federate.base.disk import private_folder, write_new
from federate.config.project import Project
from federate.errors import DamagedError, DataError, NewerFormatError
from federate.rdf.terms import FEDERATE
from federate.sparql.reference import Functions

KEYED_HASH = FEDERATE + "keyedHash"
KEY_FILE = "ledger/hash.key"
_KIND, FORMAT = "federate-hash-key", 1


class KeyedHash:
    """HMAC-SHA256. `last_check` is the `check` of the key that the last build used, if it used one."""

    def __init__(self, project: Project, last_check: str | None, is_trial: bool = False) -> None:
        self._project, self._last_check, self._is_trial = project, last_check, is_trial

    @property
    def check(self) -> str:
        return _check(self.key)

    @property
    def salt(self) -> str:
        return hmac.digest(self.key, b"\0salt", "sha256").hex()[:16]

    @cached_property
    def key(self) -> bytes:
        given = self._project.config.hash_key
        key = given.get_secret_value().encode() if given else self._stored_key()
        if self._last_check not in (None, _check(key)):
            raise DataError(
                "The hash key is not the one that the last build used, so every IRI minted with "
                "federate:keyedHash would change. Restore the key, or delete .federate/ to accept new IRIs."
            )
        return key

    def _stored_key(self) -> bytes:
        path = self._project.home / KEY_FILE
        if not path.exists():
            if self._last_check:
                raise DamagedError(
                    f"{KEY_FILE} is missing, and the last build minted IRIs with it",
                    ", or delete .federate/ to accept new IRIs",
                )
            if self._is_trial:
                return secrets.token_hex(32).encode()
            private_folder(path.parent)
            write_new(path, f"{_KIND}-{FORMAT} {secrets.token_hex(32)}\n")
        return read_key(path)


def hashing_with(key: bytes | None) -> Functions:
    """What a mapping can call, beside the functions that all queries have."""
    return {KEYED_HASH: partial(_hashed, key)} if key else {}


def _hashed(key: bytes, text: str) -> str | None:
    return hmac.digest(key, text.encode(), "sha256").hex() if text.strip() else None


def read_key(path: Path) -> bytes:
    found = re.fullmatch(rb"(?s)%b-(\d{1,9})\s*(.*)" % _KIND.encode(), path.read_bytes().strip())
    if found and int(found[1]) > FORMAT:
        raise NewerFormatError(f"ledger/{path.name}", int(found[1]))
    if not (found and len(found[2]) == 64):
        raise DamagedError(f"ledger/{path.name} is damaged")
    return found[2]


def _check(key: bytes) -> str:
    return hmac.digest(key, b"\0check", "sha256").hex()[:16]
