"""Keeps each steward's uploads from the others. An id cannot be guessed, so only the list could tell it."""

from contextlib import suppress
from contextvars import Context

from federate.deduping.options import Options
from federate.ledger.tokens import ADMINISTRATOR
from federate.server.callers import CALLER
from federate.server.dedupe_jobs import Draft, Job, Jobs, no_room

_OWNER = "owner"


class OwnJobs(Jobs):
    def draft(self, filename: str, options: Options) -> Draft:
        # With no caller, so that the limits count everyone's jobs.
        draft = Context().run(super().draft, filename, options)
        try:
            if (caller := CALLER.get()).is_named:
                (draft.folder / _OWNER).write_text(caller.author(), encoding="utf-8")
        except OSError as error:
            draft.abandon()
            raise no_room(error) from None
        return draft

    def listed(self) -> list[Job]:
        """The caller's own. An administrator, and the server itself, see all."""
        jobs, caller = super().listed(), CALLER.get(None)
        if caller is None or caller.has(ADMINISTRATOR):
            return jobs
        return [job for job in jobs if self._owner(job) == caller.name]

    def _owner(self, job: Job) -> str:
        with suppress(FileNotFoundError):
            return (self._folder / job.id / _OWNER).read_text(encoding="utf-8")
        return ADMINISTRATOR
