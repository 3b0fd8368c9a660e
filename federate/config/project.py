"""Reading a federation's folder: federation.toml, with errors that name the place."""

import os
import re
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import quote

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from federate.config.federation import Config
from federate.errors import ConfigError, FederateError

FILE_NAME = "federation.toml"
_EXPECTED = {
    "missing": "this key is required. Add it.",
    "bool_type": "write true or false, without quotes.",
    "int_type": "write a whole number, without quotes.",
    "float_type": "write a number, without quotes.",
    "string_type": "write a text in quotes.",
    "list_type": "write a list in square brackets.",
    "dict_type": "write a table.",
    "model_type": "write a table.",
    "too_short": "this cannot be empty.",
}


@dataclass(frozen=True)
class Secrets:
    """The values that came from the environment, by name."""

    values: dict[str, str] = field(default_factory=dict, repr=False)

    def expand(self, item: Any) -> Any:
        if isinstance(item, dict):
            return {key: self.expand(value) for key, value in item.items()}
        if isinstance(item, list):
            return [self.expand(value) for value in item]
        if isinstance(item, str) and "\0" in item:
            raise ConfigError(f"{FILE_NAME} has a text with a NUL character. Remove the \\u0000.")
        return re.sub(r"\$\{(\w+)\}", self._read, item) if isinstance(item, str) else item

    def redact(self, text: str) -> str:
        """A value as short as `1` is hidden only where it stands alone."""
        names = {value.lower(): name for name, value in self.values.items() if value}
        forms = (
            re.escape(v) if len(v) > 3 else rf"(?<!\w){re.escape(v)}(?!\w)"
            for v in sorted(names, key=len)[::-1]
        )
        pattern = "|".join([r"\$\{\w+\}", *forms])
        return re.sub(
            pattern, lambda m: f"${{{names[k]}}}" if (k := m[0].lower()) in names else m[0], text, flags=re.I
        )

    @contextmanager
    def hidden_in_errors(self) -> Iterator[None]:
        try:
            yield
        except FederateError as error:
            error.args = (self.redact(str(error)),)
            raise

    def _read(self, reference: re.Match[str]) -> str:
        name = reference[1]
        if name not in os.environ:
            raise ConfigError(f"{FILE_NAME} reads ${{{name}}}. Set that environment variable.")
        value, text = self.values.setdefault(name, os.environ[name]), reference.string
        # In a URL, a password's own @ or / would end it early, and its tail would be taken for the host.
        is_password = re.fullmatch(r"[\w+]+://[^:/]*:", text[: reference.start()])
        return quote(value, safe="") if is_password and text.startswith("@", reference.end()) else value


@dataclass(frozen=True)
class Project:
    folder: Path
    config: Config
    secrets: Secrets
    written: dict[str, Any] = field(repr=False)  # federation.toml before ${NAME} is replaced
    mappings: dict[str, list[tuple[str, str]]] = field(default_factory=dict)  # by source, those read so far
    staging: Path | None = None  # where a restore builds

    @property
    def home(self) -> Path:
        """The folder of its ledger/ and .federate/."""
        return self.staging or self.folder

    @classmethod
    def load(cls, folder: Path) -> "Project":
        if not (folder / FILE_NAME).exists():
            raise ConfigError(
                f"There is no {FILE_NAME} in {folder}. Name its folder with -C, or run `federate init`."
            )
        text, secrets = read_text(folder / FILE_NAME, FILE_NAME), Secrets()
        try:
            written = tomllib.loads(text)
            expanded = secrets.expand(written)
        except (ValueError, RecursionError) as error:
            remedy = "Check the quotes and brackets there, and write a path with / or in 'single quotes'."
            raise ConfigError(
                f"{FILE_NAME} is not valid TOML: {str(error).partition(';')[0]}. {remedy}"
            ) from None
        try:
            return cls(folder, Config.model_validate(expanded), secrets, written)
        except ValidationError as error:
            problems = {
                _place(text, problem): secrets.redact(_said(problem)) for problem in error.errors()[::-1]
            }
            raise ConfigError(
                "\n".join(f"{place}: {said}" for place, said in reversed(problems.items()))
            ) from None

    def mappings_of(self, source: str) -> list[tuple[str, str]]:
        """Each file's label and text."""
        if source not in self.mappings:
            paths = {
                self.secrets.redact(path): self.folder / path for path in self.config.sources[source].mapping
            }
            self.mappings[source] = [(label, read_text(path, label)) for label, path in paths.items()]
        return self.mappings[source]

    def rules(self) -> dict[str, Any]:
        """What lifting and matching one more row needs, as JSON. It holds no secret and no location."""
        sources = {
            name: source.model_dump(include={"unique", "key", "verbatim", "on_violation"})
            | {"missing": self.written["sources"][name].get("missing", []), "path": name}
            for name, source in self.config.sources.items()
        }
        settings = self.config.model_dump(include={"base", "prefixes", "max_group", "quality"})
        settings |= {"sources": sources, "linkmaps": self.written.get("linkmaps", {})}
        return {"settings": settings, "mappings": self.mappings}

    @classmethod
    def from_rules(cls, folder: Path, rules: dict[str, Any]) -> "Project":
        secrets, settings = Secrets(), rules["settings"]
        return cls(
            folder, Config.model_validate(secrets.expand(settings)), secrets, settings, rules["mappings"]
        )


def read_text(path: Path, label: str) -> str:
    try:
        return path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise ConfigError(f"{label} is not UTF-8 text. Save it as UTF-8.") from None
    except OSError as error:
        raise ConfigError(f"{label}: cannot read the file: {error.strerror}. Check the path.") from None


def _said(problem: ErrorDetails) -> str:
    return _EXPECTED.get(problem["type"]) or problem["msg"].removeprefix("Value error, ")


def _place(text: str, problem: ErrorDetails) -> str:
    """tomllib keeps no positions, so the line is found by searching for each key in turn."""
    keys = [key for key in problem["loc"] if key not in ("str", "dict[str,str]", "[key]")]
    unknown = [problem["ctx"]["key"]] if problem["type"] == "unknown_key" else []
    start = None
    for key in (*keys, *unknown):
        pattern = (
            r"\{"
            if isinstance(key, int)
            else rf"""(?m)(?:^|[\[.{{,])[ \t"']*({re.escape(key)})["' ]*[=.\]]"""
        )
        found = list(re.compile(pattern).finditer(text, start or 0))[key if isinstance(key, int) else 0 :]
        start = found[0].start(found[0].lastindex or 0) if found else start
    line = "" if start is None else f", line {text.count(chr(10), 0, start) + 1}"
    path = "".join(f"[{key + 1}]" if isinstance(key, int) else f".{key}" for key in keys)[1:]
    return FILE_NAME + line + (f", {path}" if path else "")
