import subprocess
import sys

import pytest

from federate import FederateError
from federate.base.sizes import parse_size
from tests.support import people_federation, run

# It never ends, so only the limit can stop it.
GREEDY = """
import sys, threading
from pathlib import Path
from federate.errors import LimitError
from federate.partitions import memory, workers

def task(_):
    threading.Event().wait(0.3)  # until the main thread waits for it
    held = b"x" * 10**8
    while True:
        threading.Event().wait(0.01)

memory._PATIENCE = 0.3
memory.interrupt_at_limit(lambda error: print("ended:", error, flush=True))
try:
    with workers.working(Path(sys.argv[1]), 50 << 20, None) as own:
        own.map(task, range(int(sys.argv[2])))
except LimitError as error:
    print("raised:", error)
"""


@pytest.mark.parametrize(("tasks", "how"), [(1, "raised"), (2, "ended")])
def test_a_command_stops_in_the_middle_of_a_task(tmp_path, tasks, how):
    command = [sys.executable, "-c", GREEDY, tmp_path / "work", str(tasks)]
    done = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert done.stdout.startswith(f"{how}: The run passed the memory limit of 50 MiB")
    assert not (tmp_path / "work").exists()


def test_an_interrupt_that_lands_in_a_finalizer_prints_nothing():
    script = """
import signal, weakref
from federate.partitions import memory
memory.interrupt_at_limit(print)
doomed = set()
watching = weakref.ref(doomed, lambda _: signal.raise_signal(memory._LIMIT_SIGNAL))
del doomed
"""
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, timeout=60)
    assert (done.returncode, done.stderr) == (0, "")


def test_the_settings_limit_every_build_and_an_option_overrules_them(tmp_path):
    federation = people_federation(tmp_path, {"crm": "id,name\n1,Ada\n"})
    federation.build()
    with (tmp_path / "federation.toml").open("a") as settings:
        settings.write('\n[build]\nmemory = "1MB"\n')
    assert federation.is_current()
    done = run(tmp_path, "build", "--full")
    assert done.returncode == 1 and done.stderr.endswith("limit of 1 MiB. Raise --memory.\n")
    assert not (tmp_path / ".federate/work").exists()
    assert federation.build(full=True, memory=2**30).entities == 1


def test_a_size_that_cannot_be_read_is_named(tmp_path):
    with pytest.raises(FederateError, match=r"build\.memory: write a size such as"):
        people_federation(tmp_path, {"crm": "id,name\n1,Ada\n"}, '[build]\nmemory = "lots"\n').build()


@pytest.mark.parametrize("size", ["0MB", "999999999999999GB"])
def test_a_size_out_of_all_reason_is_refused(size):
    assert parse_size("1.5TB") == 3 << 39
    with pytest.raises(ValueError, match="from 1MB to 1024TB"):
        parse_size(size)
