"""A program that runs a method on copies of a federation, and kills each run just before one of its steps.

A step is any change to a file, or use of the ledger. Each run is forked from this process, which has only
imported the modules, and so starts at once.
"""

import json
import os
import shutil
import signal
import subprocess
import sys
import traceback
from importlib import import_module
from pathlib import Path

from federate import Federation
from federate.base.digests import engine
from federate.base.process import skip_pandas

_CHANGES = {"os.rename", "os.remove", "os.mkdir", "os.link", "shutil.rmtree", "sqlite3.connect"}


def killed_copies(folder, method, kills, **arguments):
    """With FEDERATE_TEST_EVERY_STEP set, there is one for each step."""
    command = [sys.executable, __file__, folder, method, str(kills), json.dumps(arguments)]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return list(map(Federation, done.stdout.splitlines()))


def run(folder, method, arguments, last_step):
    """Gives the copy, and how many steps it took."""
    copy, (reader, writer) = shutil.copytree(folder, f"{folder}-{last_step}"), os.pipe()
    if (pid := os.fork()) == 0:
        steps = []

        def on_event(event, details):
            is_change = event in _CHANGES or (event == "open" and details[2] & (os.O_WRONLY | os.O_RDWR))
            # Nothing reads what a restore prepares there.
            if is_change and copy in (path := str(details[0])) and "/restoring/" not in path:
                steps.append(os.write(writer, b"."))
                if len(steps) == last_step:
                    os.kill(os.getpid(), signal.SIGKILL)

        try:
            os.chdir(copy)
            sys.addaudithook(on_event)
            getattr(Federation(copy), method)(**arguments)
            os._exit(0)
        finally:
            traceback.print_exc()
            os._exit(1)
    os.close(writer)
    assert os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1]) in (0, -signal.SIGKILL)
    with os.fdopen(reader, "rb") as pipe:
        return copy, len(pipe.read())


def main(folder, method, kills, arguments):
    import_module("federate.backup.restoring")
    skip_pandas()
    engine()  # once, and not in each run
    _, steps = run(folder, method, arguments, None)
    stride = 1 if os.environ.get("FEDERATE_TEST_EVERY_STEP") else max(1, steps // kills)
    for step in range(steps, 0, -stride):
        print(run(folder, method, arguments, step)[0], flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), sys.argv[2], int(sys.argv[3]), json.loads(sys.argv[4]))
