"""Takes the secrets out of addresses and headers, leaving ${NAME} in their place."""

import re
from typing import Any
from urllib.parse import quote, unquote

from federate.config.project import Secrets
from federate.drafting.names import free_name

_REFERENCE = re.compile(r"\$\{(\w+)\}")
_SECRET_NAME = re.compile(r"(?i)token|secret|pass|pwd|key$|sig(nature)?$|auth$|authoriz|cred|jwt|odbc|^code$")
_PLAIN_HEADER = re.compile(r"(?i)accept(-\w+)?|content-type|user-agent|.*-version")
# Up to the last @ before any query, since a password may hold an @ or a / that nobody encoded.
_DATABASE_USER = re.compile(r"(?P<user>[^:/?]*):(?P<password>(?:(?!\?\w+=).)*)@")
_WEB_USER = re.compile(r"(?P<user>[^:/?]*)(?::(?P<password>(?!\d*/)(?:(?!\?\w+=).)*))?@")


class Credentials:
    def __init__(self) -> None:
        self.secrets = Secrets()
        # By variable, what the user must set it to.
        self.variables: dict[str, str] = {}

    def hidden_in_url(self, url: str, owner: str) -> str:
        scheme, _, rest = url.partition("://")
        if scheme.startswith("sqlite"):
            return url
        user = ""
        if found := (_WEB_USER if scheme in ("http", "https") else _DATABASE_USER).match(rest):
            rest = rest[found.end() :]
            if found["password"]:
                user = f"{found['user']}:{self._hide(unquote(found['password']), owner, 'password')}@"
            elif scheme in ("http", "https"):
                user = f"{self._hide(found['user'], owner, 'user')}{':' * found[0].endswith(':@')}@"
            else:
                user = found[0]
        address, mark, query = rest.partition("?")
        parameters = [
            f"{name}={self._hide(value, owner, name)}" if value and _SECRET_NAME.search(name) else parameter
            for parameter in query.split("&")
            for name, _, value in [parameter.partition("=")]
        ]
        return f"{scheme}://{user}{address}{mark}{'&'.join(parameters)}"

    def hidden_in_header(self, name: str, value: str, owner: str) -> str:
        if _PLAIN_HEADER.fullmatch(name) or _REFERENCE.search(value):
            return value
        if found := re.fullmatch(r"(?i)((?:bearer|basic|token) +)(.+)", value):
            return found[1] + self._hide(found[2], owner, "token")
        return self._hide(value, owner, name)

    def expanded(self, settings: Any) -> Any:
        """The settings as a build will read them. The user's own variables come from the environment."""
        if isinstance(settings, dict):
            return {key: self.expanded(value) for key, value in settings.items()}
        if not isinstance(settings, str):
            return settings

        def value(found: re.Match[str]) -> str:
            if found[1] not in self.variables:
                return found[0]
            secret = self.secrets.values[found[1]]
            is_password = re.fullmatch(r"[\w+]+://[^:/]*:", settings[: found.start()])
            return quote(secret, safe="") if is_password else secret

        return self.secrets.expand(_REFERENCE.sub(value, settings))

    def _hide(self, secret: str, owner: str, what: str) -> str:
        if _REFERENCE.fullmatch(secret):
            return secret
        wish = re.sub(r"[^A-Z0-9]+", "_", f"{owner}_{what}".upper()).strip("_")
        wish = wish if wish[:1].isalpha() else f"SOURCE_{wish}"
        others = {name.lower() for name, value in self.secrets.values.items() if value != secret}
        name = free_name(wish, others, "_")
        self.secrets.values[name], self.variables[name] = secret, f"the {what} of {owner}"
        return f"${{{name}}}"
