"""The workbench in Chromium, with each action timed until the page has nothing more to wait for."""

import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial

from playwright.sync_api import Browser, sync_playwright

# Longer than a page waits between two of its requests.
QUIET_SECONDS = 0.3
WAITING = ".spinner, [aria-busy=true]"


class Tab:
    """Signed in, and with an empty cache."""

    def __init__(self, browser: Browser, address: str, token: str, cap: float) -> None:
        self.address, self.page, self.requests, self.cap = address, browser.new_page(), set(), cap
        self.page.request.post(f"{address}/api/session", data={"token": token})
        self.page.set_default_timeout(cap * 1000)
        self.page.on("request", lambda request: self.requests.add(request))
        for ended in ("requestfinished", "requestfailed"):
            self.page.on(ended, lambda request: self.requests.discard(request))

    def timed(self, action: Callable[[], object]) -> float:
        start = time.perf_counter()
        action()
        busy = time.perf_counter()
        while time.perf_counter() < busy + QUIET_SECONDS:
            if self.requests or self.page.locator(WAITING).count():
                busy = time.perf_counter()
            if busy > start + self.cap:
                raise TimeoutError(f"{self.page.url} is still loading")
            self.page.wait_for_timeout(10)
        if (failure := self.page.get_by_role("alert")).count():
            raise RuntimeError(failure.first.inner_text())
        return busy - start

    def open(self, route: str) -> float:
        return self.timed(lambda: self.page.goto(f"{self.address}/#{route}"))


@contextmanager
def tabs(address: str, token: str, cap: float) -> Iterator[Callable[[], Tab]]:
    with sync_playwright() as playwright:
        quiet = ["--disable-background-networking", "--disable-component-update"]
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=quiet)
        yield partial(Tab, browser, address, token, cap)
