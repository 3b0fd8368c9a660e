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
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import httpx

from benchmarks import options
from benchmarks.features.calls import FEATURES, PAGES, Feature
from benchmarks.features.shapes import SHAPES, generated
from benchmarks.report import figure, progress, table
from benchmarks.sparql.engines import HOST, free_port
from benchmarks.workload import FEDERATE
from federate import FederateError, Federation

WAYS = ["command", "python", "http", "page"]
CAP = 120  # seconds
# After an erasure the other interfaces would have less to work on.
LAST = ["erase"]


def timed(call: Callable[[], object]) -> str:
    start = time.perf_counter()
    try:
        call()
    except (subprocess.SubprocessError, httpx.HTTPError, FederateError) as error:
        progress(f"  {error} {getattr(error, 'stderr', None) or ''}"[-600:])
        return "failed"
    return figure(time.perf_counter() - start)


def command(folder: Path, words: list[str]) -> None:
    inputs = [str(file) for file in sorted(folder.glob("s[0-9]*"))]
    words = [part for word in words for part in (inputs if word == "{inputs}" else [word])]
    done = subprocess.run([FEDERATE, *words], cwd=folder, capture_output=True, text=True, timeout=CAP)
    if words[0] != "validate":  # it exits with 1 on violations
        done.check_returncode()


@contextmanager
def serving(folder: Path) -> Iterator[httpx.Client]:
    port, token = free_port(), secrets.token_hex()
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


def request(client: httpx.Client, feature: Feature) -> None:
    path, query, body, method = feature.request
    client.request(method, path, params=query, json=body).raise_for_status()


def pages(address: str, names: list[str]) -> Iterator[tuple[str, str]]:
    """Until the page has had its last answer, less the half second that Playwright waits to be sure."""
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        quiet = ["--disable-background-networking", "--disable-component-update"]
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=quiet)
        for name in names:
            page, start = browser.new_page(), time.perf_counter()
            page.goto(f"{address}/#{PAGES[name]}", wait_until="networkidle", timeout=CAP * 1000)
            if (measuring := page.get_by_text("Measuring every value")).count() and name == "quality":
                measuring.wait_for(state="detached", timeout=CAP * 1000)
                start -= 0.5
            yield name, figure(time.perf_counter() - start - 0.5)
            page.close()


def measure(folder: Path, features: dict[str, Feature], ways: list[str]) -> Iterator[tuple[str, str, str]]:
    """Each way, feature and figure."""

    def commands(names: list[str]) -> Iterator[tuple[str, str, str]]:
        for name in names * ("command" in ways):
            if words := features[name].command:
                yield "command", name, timed(partial(command, folder, words))

    for name in ["out", *([".federate", "ledger"] * ("build" in features))]:
        shutil.rmtree(folder / name, ignore_errors=True)
    (folder / "out").mkdir()
    yield from commands([name for name in features if name not in LAST])
    if "python" in ways:
        (federation := Federation(folder)).snapshot()
        for name, feature in features.items():
            if feature.call:
                yield "python", name, timed(partial(feature.call, federation))
    if {"http", "page"} & set(ways):
        with serving(folder) as client:
            for name, feature in features.items():
                if feature.request and "http" in ways:
                    yield "http", name, timed(partial(request, client, feature))
            if "page" in ways and (names := [name for name in PAGES if name in features]):
                yield from (("page", *found) for found in pages(str(client.base_url), names))
    yield from commands([name for name in features if name in LAST])


def main() -> None:
    parser = options.parser(__doc__, runs=1)
    parser.add_argument("--shape", action="append", choices=SHAPES)
    parser.add_argument("--only", action="append", choices=FEATURES, metavar="FEATURE")
    parser.add_argument("--through", action="append", choices=WAYS)
    parser.add_argument("--scale", type=float, default=1, help="of the shapes' sizes (%(default)s)")
    args = parser.parse_args()
    shapes, ways = args.shape or list(SHAPES), args.through or WAYS
    features = {name: one for name, one in FEATURES.items() if name in (args.only or FEATURES)}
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
