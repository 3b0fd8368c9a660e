"""A program that keeps writers at work on one federation, and kills them at random moments.

Each writer is forked from this process, which has only imported the modules, and so starts at once. It
appends a line of JSON to its own file before each write, and another once the write is acknowledged.
"""

import json
import os
import pkgutil
import random
import signal
import sys
import time
import traceback
from contextlib import suppress
from importlib import import_module
from itertools import count
from pathlib import Path

import federate
from federate.errors import ConflictError

WRITERS, PEOPLE = 3, 12


def write_until_killed(folder, journal, rng):
    federation, standing = federate.Federation(folder), []

    def note(**entry):
        os.write(journal, json.dumps(entry).encode() + b"\n")

    for step in count():
        name = f"{os.getpid()}-{step}"
        kind = rng.choices(["decide", "undo", "push", "build"], [10, 5 * bool(standing), 10, 1])[0]
        note(began=kind)
        with suppress(ConflictError):
            if kind == "decide":
                a, b = (f"ex:{source}/{rng.randrange(PEOPLE)}" for source in ("hr", "crm"))
                verdict = rng.choice(["same", "different", "unsure"])
                standing.append(federation.decide(a, b, verdict, note=name).id)
                note(done=kind, id=standing[-1], verdict=verdict, name=name)
            elif kind == "undo":
                note(done=kind, id=federation.undo(standing.pop()).id)
            elif kind == "push":
                phone = rng.randrange(PEOPLE * 4)
                federation.push(
                    "crm", [{"id": f"{name}{half}", "name": name, "phone": phone} for half in "ab"]
                )
                note(done=kind, name=name)
            else:
                federation.build()
                note(done=kind)


def main(folder, journals, kills, seed):
    for stage in ("steward", "snapshot", "ledger"):
        for module in pkgutil.iter_modules([f"{federate.__path__[0]}/{stage}"]):
            import_module(f"federate.{stage}.{module.name}")
    import_module("federate.building.running")
    rng, numbers = random.Random(seed), count()

    def start():
        number = next(numbers)
        path = journals / f"{number}.jsonl"
        journal = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_APPEND)
        if (pid := os.fork()) == 0:
            try:
                write_until_killed(folder, journal, random.Random(f"{seed} {number}"))
            except BaseException:
                traceback.print_exc()
            os._exit(1)
        os.close(journal)
        return pid, path

    def acknowledged():
        return sum(path.read_bytes().count(b'"done"') for _, path in writers)

    def kill(pid):
        os.kill(pid, signal.SIGKILL)
        os.waitpid(pid, 0)

    writers = [start() for _ in range(WRITERS)]
    try:
        for _ in range(kills):
            # However slow the machine, some write gets through between two kills.
            before, deadline = acknowledged(), time.monotonic() + 30
            while acknowledged() == before:
                assert time.monotonic() < deadline, "no writer gets anything done"
                time.sleep(0.005)
            time.sleep(rng.uniform(0, 0.2))
            kill(writers.pop(rng.randrange(WRITERS))[0])
            writers.append(start())
    finally:
        for pid, _ in writers:
            kill(pid)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), *map(int, sys.argv[3:]))
