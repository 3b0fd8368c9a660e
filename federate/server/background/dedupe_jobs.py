"""Uploaded files as jobs. Each is a folder, so any server process can answer for it.

The process that took the upload holds the job's lock until its work ends. An unfinished job whose
lock is free has therefore lost its server.
"""

import json
import re
import secrets
import shutil
import subprocess
import sys
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime
from pathlib import Path

import pyarrow as pa
from filelock import BaseFileLock, FileLock, Timeout
from pydantic import TypeAdapter

from federate.base.disk import private_folder
from federate.deduping.options import Options
from federate.deduping.report import Report
from federate.errors import ConflictError, LimitError, NotFoundError
from federate.server.background.dedupe_worker import ORDER, STATUS, UPLOAD, set_status

MOST_RUNNING = 2
MOST_KEPT = 20
LONGEST_RUN = 1800  # seconds
LIFETIME = 3600  # seconds from its end
_POLL = 0.05
_SWEEP = 60
_LOCK = "lock"
_ENDED = ("done", "failed")


@dataclass(frozen=True)
class Job:
    id: str
    filename: str
    owner: str
    state: str  # uploading, running, done or failed
    steps: list[str] = field(default_factory=list)  # those begun so far
    report: Report | None = None
    error: str | None = None
    expires: str | None = None


_JOB = TypeAdapter(Job)  # reads a report's JSON as its dataclasses


@dataclass(frozen=True)
class Draft:
    """A job whose file is still arriving."""

    folder: Path
    file: Path
    lock: BaseFileLock

    def abandon(self) -> None:
        self.lock.release()
        shutil.rmtree(self.folder, ignore_errors=True)


class Jobs:
    def __init__(self, federation: Path, memory: int) -> None:
        """`memory` is for each job."""
        self._folder, self._memory = federation / ".federate" / "dedupe", memory

    def draft(self, filename: str, options: Options, owner: str) -> Draft:
        try:
            private_folder(self._folder.parent)
            self._folder.mkdir(0o700, exist_ok=True)
            with FileLock(self._folder / _LOCK):
                self._admit()
                folder = self._folder / secrets.token_hex(16)
                (folder / UPLOAD).mkdir(parents=True)
                (lock := _lock(folder)).acquire()
                memory = min(options.memory or self._memory, self._memory)
                settings = options.model_dump() | {"memory": memory}
                order = {"filename": filename, "owner": owner, "options": settings}
                (folder / ORDER).write_text(json.dumps(order))
                set_status(folder, "uploading")
        except OSError as error:
            raise no_room(error) from None
        return Draft(folder, folder / UPLOAD / filename, lock)

    def start(self, draft: Draft) -> Job:
        self.job(draft.folder.name)  # it may have been deleted meanwhile
        set_status(draft.folder, "running")
        threading.Thread(target=self._supervise, args=[draft], daemon=True).start()
        return self.job(draft.folder.name)

    def job(self, id: str) -> Job:
        folder = self._folder / id
        with suppress(FileNotFoundError):
            if re.fullmatch("[0-9a-f]{32}", id) and (job := _described(folder)):
                return job
        raise NotFoundError(f"There is no such job. One is deleted {LIFETIME // 60} minutes after it ends.")

    def listed(self) -> list[Job]:
        jobs = []
        for folder in self._folder.glob("*/"):
            with suppress(NotFoundError):
                jobs.append(self.job(folder.name))
        return sorted(jobs, key=lambda job: (job.expires is None, job.expires or "", job.id), reverse=True)

    def table(self, id: str, name: str) -> pa.Table:
        if (job := self.job(id)).state != "done":
            raise ConflictError(f"The job failed. {job.error}" if job.error else "The job is not done yet.")
        try:
            return pa.ipc.open_stream(pa.memory_map(str(self._folder / id / name))).read_all()
        except FileNotFoundError:
            raise NotFoundError("The job was deleted.") from None

    def delete(self, id: str) -> None:
        _remove(self._folder / self.job(id).id)

    def keep_tidy(self, stop: threading.Event) -> None:
        """Removes expired jobs, even while no one asks for them."""
        while True:
            with suppress(OSError):
                self.listed()
                for folder in self._folder.glob("*/"):
                    if not (folder / ORDER).exists() and time.time() - folder.stat().st_mtime > _SWEEP:
                        _remove(folder)
            if stop.wait(_SWEEP):
                return

    def _admit(self) -> None:
        jobs = self.listed()
        if sum(job.state not in _ENDED for job in jobs) >= MOST_RUNNING:
            raise LimitError(
                f"The limit of {MOST_RUNNING} running jobs is reached. Wait for one to end.", 429
            )
        if len(jobs) >= MOST_KEPT:
            raise LimitError(f"The limit of {MOST_KEPT} kept jobs is reached. Delete one.", 429)

    def _supervise(self, draft: Draft) -> None:
        folder, deadline = draft.folder, time.monotonic() + LONGEST_RUN
        command = [sys.executable, "-P", "-m", "federate.server.background.dedupe_worker", str(folder)]
        try:
            with subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True) as process:
                while process.poll() is None and (folder / ORDER).exists() and time.monotonic() < deadline:
                    time.sleep(_POLL)
                process.kill()
            shutil.rmtree(folder / UPLOAD, ignore_errors=True)
            if not (folder / ORDER).exists():
                _remove(folder)  # with whatever it wrote after it was deleted
            elif process.returncode and time.monotonic() > deadline:
                set_status(folder, "failed", error=f"It passed the limit of {LONGEST_RUN // 60} minutes.")
        finally:
            draft.lock.release()


def no_room(error: OSError) -> LimitError:
    return LimitError(f"The upload cannot be stored in the federation's folder: {error.strerror}.")


def _described(folder: Path) -> Job | None:
    """None once it has expired, and it is then removed."""
    order = json.loads((folder / ORDER).read_bytes() or "{}")
    about = {"id": folder.name, "filename": order.get("filename", ""), "owner": order.get("owner", "")}
    status = json.loads((folder / STATUS).read_bytes())
    if status["state"] not in _ENDED:
        try:
            with _lock(folder).acquire(blocking=False):
                if (status := json.loads((folder / STATUS).read_bytes()))["state"] not in _ENDED:
                    shutil.rmtree(folder / UPLOAD, ignore_errors=True)
                    set_status(folder, "failed", error="The server stopped or failed. Upload it again.")
                    return _described(folder)
        except Timeout:
            return Job(**about, **status)
    if (expires := (folder / STATUS).stat().st_mtime + LIFETIME) < time.time():
        _remove(folder)
        return None
    ends = datetime.fromtimestamp(int(expires), UTC).isoformat().replace("+00:00", "Z")
    return _JOB.validate_python({**about, "expires": ends, **status})


def _lock(folder: Path) -> BaseFileLock:
    return FileLock(folder / _LOCK, thread_local=False)


def _remove(folder: Path) -> None:
    # First, so that the job is gone even if its process writes into the folder meanwhile.
    with suppress(OSError):
        (folder / ORDER).unlink()
    shutil.rmtree(folder, ignore_errors=True)
