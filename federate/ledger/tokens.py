"""Named tokens. Only their digests are kept, and they are no part of any snapshot's version."""

import hashlib
import secrets
from dataclasses import dataclass
from typing import Literal, get_args

from federate.errors import ConfigError, NotFoundError, choices, suggestion
from federate.ledger.ledger import Ledger, now

Role = Literal["reader", "steward", "administrator"]
ROLES: tuple[Role, ...] = get_args(Role)  # each may do what those before it may
ADMINISTRATOR: Role = "administrator"
LONGEST_NAME = 100


@dataclass(frozen=True)
class Token:
    name: str
    role: Role
    created: str


class Tokens:
    def __init__(self, ledger: Ledger) -> None:
        self.ledger = ledger

    def add(self, name: str, role: str) -> str:
        """Gives the secret, which cannot be had again."""
        if role not in ROLES:
            raise ConfigError(f"'{role}' is not a role.{choices(role, ROLES, 'roles')}")
        if (name := checked_name(name)) == ADMINISTRATOR:
            raise ConfigError(f"'{name}' signs the writes of FEDERATE_TOKEN. Choose another name.")
        secret = f"federate_{secrets.token_hex(24)}"
        with self.ledger.writing() as transaction:
            row = [name, role, now(), digest_of(secret.encode())]
            if not transaction.execute("INSERT OR IGNORE INTO tokens VALUES (?, ?, ?, ?)", row).rowcount:
                raise ConfigError(f"There is a token named '{name}' already. To replace it, revoke it first.")
        return secret

    def revoke(self, name: str) -> None:
        if (name := checked_name(name)) not in (names := [token.name for token in self.list()]):
            raise NotFoundError(f"There is no token named '{name}'.{suggestion(name, names)}")
        with self.ledger.writing() as transaction:
            # So that no restore brings it back.
            transaction.execute("INSERT INTO revoked SELECT digest FROM tokens WHERE name = ?", [name])
            transaction.execute("DELETE FROM tokens WHERE name = ?", [name])

    def by_digest(self) -> dict[str, Token]:
        if not self.ledger.exists():
            return {}
        with self.ledger.reading() as transaction:
            rows = transaction.execute("SELECT digest, name, role, created FROM tokens ORDER BY name")
            return {digest: Token(*token) for digest, *token in rows}

    def list(self) -> list[Token]:
        return list(self.by_digest().values())


def digest_of(secret: bytes) -> str:
    """A long random secret cannot be guessed, so it needs no salt and no slow hash."""
    return hashlib.sha256(secret).hexdigest()


def checked_name(name: str) -> str:
    if not (0 < len(name := name.strip()) <= LONGEST_NAME and name.isprintable()):
        raise ConfigError(f"A name has from 1 to {LONGEST_NAME} printable characters.")
    return name
