"""A browser tab on the workbench."""

from pathlib import Path

from tests.support import require

TOKEN = "sesame"
PHONE = {"width": 390, "height": 800}
AXE = Path(__file__).parent / "node_modules/axe-core/axe.min.js"


class Tab:
    """`page` is Playwright's. Add to `expected_statuses` those that the test provokes: Chromium logs each."""

    def __init__(self, page, root):
        self.page, self.root, self.errors, self.expected_statuses = page, root, [], set()
        page.on("console", self._note)
        page.on("pageerror", lambda error: self.errors.append(str(error)))
        page.on("dialog", lambda dialog: (self.errors.append(f"alert: {dialog.message}"), dialog.dismiss()))
        page.on("request", self._check_address)

    def open(self, route):
        self.page.goto(f"{self.root}/{route}")
        return self

    def check_accessibility(self):
        """In light and dark, and that nothing overflows a phone."""
        require(AXE.exists(), "axe-core (npm install --prefix tests/workbench)")
        self.page.evaluate(f"() => {{ if (!window.axe) {{ {AXE.read_text(encoding='utf-8')} }} }}")
        size = self.page.viewport_size
        for scheme, viewport in (("dark", PHONE), ("light", size)):
            self.page.emulate_media(color_scheme=scheme)
            self.page.set_viewport_size(viewport)
            found = self.page.evaluate("() => axe.run({resultTypes: ['violations']})")["violations"]
            serious = [
                (scheme, one["id"], [(node["html"], node["failureSummary"]) for node in one["nodes"][:3]])
                for one in found
                if one["impact"] in ("serious", "critical")
            ]
            assert not serious, serious
            width = self.page.evaluate("() => document.documentElement.scrollWidth")
            assert width <= viewport["width"], f"the page is {width} px wide"

    def _note(self, message):
        is_expected = any(f"status of {status}" in message.text for status in self.expected_statuses)
        if message.type == "error" and not is_expected:
            self.errors.append(f"{message.text} ({message.location['url']})")

    def _check_address(self, request):
        origin = "/".join(self.root.split("/")[:3])
        if not request.url.startswith((origin, "data:", "blob:")):
            self.errors.append(f"a request left the server: {request.url}")
