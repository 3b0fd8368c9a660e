"""Time every feature through the command line, Python, HTTP and the workbench, on federations of odd shapes.

    python -m benchmarks.features [--shape NAME]... [--only FEATURE]... [--through WAY]... [--scale X]

Each is timed once, in seconds, so a figure includes whatever the first call has to prepare. A command is a
whole process. There is no peer: this finds the shapes on which a feature is slow.
"""

import os
import secrets
import shutil
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path

import httpx

from benchmarks import options
from benchmarks.browser import Tab, tabs
from benchmarks.features.calls import FEATURES, LAST, PAGES, Feature, archived_inputs
from benchmarks.features.shapes import SHAPES, generated
from benchmarks.report import figure, progress, table
from benchmarks.sparql.engines import HOST, free_port
from benchmarks.timing import timed
from benchmarks.workload import FEDERATE
from federate import FederateError, Federation

WAYS = ["command", "python", "http", "page"]
CAP = 120  # seconds


def shown(timing: Callable[[], float]) -> str:
    try:
        return figure(timing())
    except (subprocess.SubprocessError, httpx.HTTPError, FederateError, TimeoutError, RuntimeError) as error:
        progress(f"  {error} {getattr(error, 'stderr', None) or ''}"[-600:])
        return "failed"


def command(folder: Path, words: list[str]) -> None:
    done = subprocess.run([FEDERATE, *words], cwd=folder, capture_output=True, text=True, timeout=CAP)
    if words[0] != "validate":  # it exits with 1 on violations
        done.check_returncode()


@contextmanager
def serving(folder: Path, token: str) -> Iterator[httpx.Client]:
    port = free_port()
    words = [FEDERATE, "serve", "--port", str(port), "--timeout", str(CAP)]
    headers, environment = {"Authorization": f"Bearer {token}"}, os.environ | {"FEDERATE_TOKEN": token}
    with (
        subprocess.Popen(words, cwd=folder, env=environment, stderr=subprocess.DEVNULL) as server,
        httpx.Client(base_url=f"http://{HOST}:{port}", headers=headers, timeout=CAP) as client,
    ):
        try:
            while server.poll() is None:
                try:
                    client.get("/healthz")
                    break
                except httpx.ConnectError:
                    time.sleep(0.1)
            yield client
        finally:
            server.terminate()


def page(tab: Tab, name: str, federation: Federation) -> float:
    with closing(tab.page):
        seconds = tab.open(PAGES[name])
        if name != "dedupe":
            return seconds
        choose = tab.page.get_by_label("Choose a file").set_input_files
        return tab.timed(partial(choose, archived_inputs(federation)))


def measure(folder: Path, names: list[str], ways: list[str]) -> Iterator[tuple[str, str, str]]:
    """Each way, feature and figure."""
    for name in ["out", *([".federate", "ledger"] * ("build" in names))]:
        shutil.rmtree(folder / name, ignore_errors=True)
    (folder / "out").mkdir()
    federation, token = Federation(folder), secrets.token_hex()

    def through(
        way: str, names: list[str], call: Callable[[Feature], Callable[[], object] | None]
    ) -> Iterator[tuple[str, str, str]]:
        for name in names * (way in ways):
            feature = FEATURES[name]
            if action := call(feature(federation) if callable(feature) else feature):
                yield way, name, shown(partial(timed, action))

    def as_command(feature: Feature) -> Callable[[], object] | None:
        return feature.command and partial(command, folder, feature.command)

    first = [name for name in names if name not in LAST]
    yield from through("command", first, as_command)
    (federation := Federation(folder)).snapshot()
    yield from through("python", first, lambda feature: feature.call and partial(feature.call, federation))
    if {"http", "page"} & set(ways):
        with serving(folder, token) as client:
            yield from through(
                "http", first, lambda feature: feature.request and partial(feature.request, client)
            )
            if "page" in ways:
                with tabs(str(client.base_url), token, CAP) as new_tab:
                    for name in filter(PAGES.get, first):
                        yield "page", name, shown(partial(page, new_tab(), name, federation))
    yield from through("command", [name for name in names if name in LAST], as_command)


def main() -> None:
    parser = options.parser(__doc__, runs=1)
    parser.add_argument("--shape", action="append", choices=SHAPES)
    parser.add_argument("--only", action="append", choices=FEATURES, metavar="FEATURE")
    parser.add_argument("--through", action="append", choices=WAYS)
    parser.add_argument("--scale", type=float, default=1, help="of the shapes' sizes (%(default)s)")
    args = parser.parse_args()
    shapes, ways = args.shape or list(SHAPES), args.through or WAYS
    features = [name for name in FEATURES if name in (args.only or FEATURES)]
    found = {}
    for shape in shapes:
        for way, name, seconds in measure(generated(args.work, shape, args.scale), features, ways):
            progress(f"{shape}, {way}, {name}: {seconds}")
            found[way, name, shape] = seconds
    for way in ways:
        names = [name for name in features if (way, name, shapes[0]) in found]
        rows = [[name, *(found[way, name, shape] for shape in shapes)] for name in names]
        table(f"Seconds through: {way}", ["Feature", *shapes], rows)


if __name__ == "__main__":
    main()
