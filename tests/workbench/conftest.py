import shutil
from contextlib import ExitStack

import pytest

from tests.support import copy_demo, require, serving
from tests.workbench.browsing import TOKEN, Tab

QUIET = ["--disable-quic", "--disable-background-networking", "--disable-component-update", "--disable-sync"]


@pytest.fixture(scope="package")
def browser():
    from playwright.sync_api import expect, sync_playwright

    chromium = require(
        next(filter(None, map(shutil.which, ("chromium", "chromium-browser"))), None), "Chromium"
    )
    expect.set_options(timeout=20_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET)


@pytest.fixture(scope="package")
def demo_server(tmp_path_factory):
    """Shared, so a test must leave it as it was."""
    with serving(copy_demo(tmp_path_factory.mktemp("demo")), environment={"FEDERATE_TOKEN": TOKEN}) as client:
        yield client


@pytest.fixture
def serve():
    """Starts a server of the test's own, and gives its client."""
    with ExitStack() as servers:
        yield lambda folder, *options: servers.enter_context(
            serving(folder, *options, environment={"FEDERATE_TOKEN": TOKEN})
        )


@pytest.fixture
def visit(browser, serve):  # after `serve`, so that the tabs close before their servers
    """`visit(client, "#/review")` gives a Tab, signed in unless `token=None`. Console errors fail."""
    tabs = []

    def visit(client, route="#/", token=TOKEN, **options):
        context = browser.new_context(**{"viewport": {"width": 1280, "height": 860}, **options})
        tabs.append(tab := Tab(context.new_page(), str(client.base_url).rstrip("/")))
        if token:
            assert context.request.post(f"{tab.root}/api/session", data={"token": token}).ok
        return tab.open(route)

    yield visit
    errors = [error for tab in tabs for error in tab.errors]
    for tab in tabs:
        tab.page.context.close()
    assert errors == []
