"""When a served federation is due for a refresh."""

import re
import time
from contextlib import suppress
from dataclasses import dataclass
from datetime import datetime, timedelta
from pathlib import Path

from federate.base.file_digests import stamp_of
from federate.config.project import FILE_NAME, Project
from federate.errors import ConfigError, FederateError
from federate.federation import Federation
from federate.snapshot.fingerprint import input_files
from federate.sources.files import list_folder

STILL = 2  # seconds without a change, before files count as written
LONGEST_DELAY = 60  # seconds that a scheduled refresh waits for that
REST = 3600  # seconds before a schedule tries files again that were held or failed
_UNITS = {"s": 1, "m": 60, "h": 3600, "d": 86_400}


@dataclass(frozen=True)
class Schedule:
    seconds: int | None = None  # between one refresh's end and the next one's start
    daily: tuple[int, int] | None = None  # the local hour and minute

    @classmethod
    def parse(cls, text: str) -> "Schedule":
        if (found := re.fullmatch(r"([0-9]{1,6})([smhd])", text)) and int(found[1]):
            return cls(seconds=int(found[1]) * _UNITS[found[2]])
        if found := re.fullmatch(r"([01]?[0-9]|2[0-3]):([0-5][0-9])", text):
            return cls(daily=(int(found[1]), int(found[2])))
        raise ConfigError(
            f"--refresh is an interval, such as 15m or 1h, or a time of day, such as 02:00, and not '{text}'."
        )

    def after(self, now: float) -> float:
        if not self.daily:
            return now + (self.seconds or float("inf"))
        # By the calendar, since a day has 23 or 25 hours when the clocks change.
        hour, minute = self.daily
        today = datetime.fromtimestamp(now).replace(hour=hour, minute=minute, second=0, microsecond=0, fold=0)
        return (today if today.timestamp() > now else today + timedelta(days=1)).timestamp()


class Plan:
    """Looks at one federation's files. Unlike the system's notices, that works on network shares too."""

    def __init__(self, folder: Path, schedule: Schedule, watch: bool) -> None:
        self.folder, self._schedule, self._watch = folder, schedule, watch
        self._tried = self._seen = stamps_in(folder)
        self._changed, self._due, self._rests_until = 0.0, schedule.after(time.time()), 0.0

    def cause(self, now: float) -> str | None:
        """Why to refresh now, if at all. Report that refresh to `ended`."""
        if now < self._due - STILL and not self._watch:
            return None
        if (stamps := stamps_in(self.folder)) != self._seen:
            self._seen, self._changed = stamps, now
        is_still, is_new = abs(now - self._changed) >= STILL, stamps != self._tried
        if self._watch and is_new and is_still:
            return "watch"
        if now < self._due or not (is_still or now >= self._due + LONGEST_DELAY):
            return None
        if not is_new and now < self._rests_until and not self._reads_servers():
            self._due = self._schedule.after(now)
            return None
        return "schedule"

    def ended(self, now: float, has_succeeded: bool) -> None:
        self._tried, self._rests_until = self._seen, 0 if has_succeeded else now + REST
        if self._due <= now:
            self._due = self._schedule.after(now)

    def _reads_servers(self) -> bool:
        with suppress(FederateError):
            return Federation(self.folder).copies_remote_data()
        return False


def stamps_in(folder: Path) -> dict[Path, str]:
    """Of the files that a build reads. While they cannot all be found, of federation.toml alone."""
    paths = [folder / FILE_NAME]
    with suppress(FederateError, OSError):
        listed = [file.path for name in ("linksets", "ontologies") for file in list_folder(folder, name)]
        paths = [*input_files(Project.load(folder)), *listed]
    stamps = {}
    for path in paths:
        with suppress(OSError):
            stamps[path] = stamp_of(path)
    return stamps
