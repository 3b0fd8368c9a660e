"""Time a steward's first minutes in the workbench, in Chromium, on the workload. There is no peer.

    python -m benchmarks.workbench [--people N] [--work DIR]

The server has just started on a new build, so a figure includes whatever a first call prepares.
"""

import csv
import os
import secrets
from collections.abc import Iterator
from itertools import islice
from statistics import median

from playwright.sync_api import expect

from benchmarks import options
from benchmarks.browser import Tab, tabs
from benchmarks.processes import run
from benchmarks.report import figure, table
from benchmarks.sparql.client import HOST
from benchmarks.sparql.engines import Federate
from benchmarks.timing import timed
from benchmarks.workload import Workload

CAP = 120  # seconds
PAIRS = 10


def actions(tab: Tab, names: list[str]) -> Iterator[tuple[str, float]]:
    page = tab.page

    def show_overview() -> None:
        page.goto(tab.address)
        page.locator(".headlines").wait_for()

    yield "The overview, with an empty browser cache", (first := timed(show_overview))
    yield "Its review count and quality report too", first + tab.timed(lambda: None)
    yield "The first search", tab.open(f"/search?q={names[0]}")
    yield "Another search", tab.open(f"/search?q={names[1]}&min_records=2")
    yield "An entity", tab.timed(page.get_by_role("list", name="Results").get_by_role("link").first.click)
    yield "The preview of a split", tab.timed(page.get_by_role("button", name="Split off").first.click)
    page.keyboard.press("Escape")
    yield "The first pair to review", tab.open("/review")

    def answer() -> None:
        shown = (pair := page.locator(".comparison").first).inner_text()
        page.keyboard.press("u")
        expect(pair).not_to_have_text(shown, use_inner_text=True)

    yield "A verdict, until stored and the next pairs loaded", median(tab.timed(answer) for _ in range(PAIRS))
    yield "The quality page", tab.open("/quality")


def main() -> None:
    args = options.parser(__doc__).parse_args()
    (workload := Workload(args.work, args.people).variant("workbench", lambda text: text)).forget_builds()
    run(workload.federate("build"))
    with (workload.data / "hr.csv").open(encoding="utf-8") as file:
        names = [row["family_name"] for row in islice(csv.DictReader(file), 2)]
    token = os.environ["FEDERATE_TOKEN"] = secrets.token_hex()
    with (
        (server := Federate(workload, CAP)).running(),
        tabs(f"http://{HOST}:{server.endpoint.port}", token, CAP) as new_tab,
    ):
        rows = [[name, figure(seconds)] for name, seconds in actions(new_tab(), names)]
    table(f"The workbench at {args.people:,} people", ["Action", "Seconds"], rows)


if __name__ == "__main__":
    main()
