"""Browsers' sessions and the one-time code, as files that every worker sees.

Each one is named by its secret's digest. They lie outside the federation, which may be read-only.
"""

import json
import os
import secrets
import threading
import time
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

from federate.errors import LimitError
from federate.ledger.tokens import digest_of

LIFETIME = 12 * 3600  # seconds
MOST_SESSIONS = 200  # of one token


@dataclass(frozen=True)
class Session:
    federation: str
    token: str | None  # a named token's digest, or None for an administrator who has none
    name: str | None


class Sessions:
    def __init__(self, folder: str) -> None:
        self._folder = Path(folder)

    def begin(self, session: Session) -> str:
        """Gives its secret. The token's oldest sessions make room for it."""
        alike = []
        for file in self._folder.glob("*.session"):
            with suppress(FileNotFoundError):
                if _has_expired(begun := file.stat().st_mtime):
                    file.unlink()
                elif (other := _read(file)) and other.token == session.token:
                    alike.append((begun, file))
        for _, file in sorted(alike, reverse=True)[MOST_SESSIONS - 1 :]:
            file.unlink(missing_ok=True)
        return self._store("session", json.dumps(asdict(session)))

    def find(self, secret: str) -> Session | None:
        return _read(self._file(secret, "session"))

    def end(self, secret: str) -> None:
        self._file(secret, "session").unlink(missing_ok=True)

    def keep_tidy(self, stop: threading.Event) -> None:
        """A system clears idle temporary folders, and another user could then make one of that name."""
        while not stop.wait(3600):
            with suppress(OSError):
                os.utime(self._folder)

    def new_code(self) -> str:
        return self._store("code", "")

    def keep_link(self, link: str) -> Path:
        """In a file that only this user can read."""
        (file := self._folder / "sign-in-link").touch(0o600)
        file.write_text(f"{link}\n")
        return file

    def spend(self, code: str) -> bool:
        """Of all who try one code, only one can delete its file."""
        file = self._file(code, "code")
        try:
            made = file.stat().st_mtime
            file.unlink()
        except FileNotFoundError:
            return False
        return not _has_expired(made)

    def _store(self, kind: str, content: str) -> str:
        secret = secrets.token_urlsafe(32)
        try:
            self._file(secret, kind).write_text(content)
        except OSError as error:
            raise LimitError(f"The server cannot keep a session: {error.strerror}.") from None
        return secret

    def _file(self, secret: str, kind: str) -> Path:
        return self._folder / f"{digest_of(secret.encode(errors='replace'))}.{kind}"


def _read(path: Path) -> Session | None:
    with suppress(OSError, ValueError), path.open("rb", buffering=0) as file:
        if not _has_expired(os.fstat(file.fileno()).st_mtime):
            return Session(**json.loads(file.read()))
    return None


def _has_expired(begun: float) -> bool:
    return time.time() > begun + LIFETIME
