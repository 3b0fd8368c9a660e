import re
from pathlib import Path

from playwright.sync_api import expect

from tests.dedupe.people import PEOPLE, records
from tests.workbench.browsing import TOKEN

MARKUP = "<img src=x onerror=alert(1)>"
DROP = """(files) => {
    const dataTransfer = new DataTransfer();
    for (const [name, text] of files) dataTransfer.items.add(new File([text], name));
    document.body.dispatchEvent(new DragEvent("drop", {dataTransfer, bubbles: true, cancelable: true}));
}"""


def drop(page, *files):
    expect(page.get_by_text("up to 512 MiB")).to_be_visible()
    page.evaluate(DROP, [list(file) for file in files])


def downloaded(page, name):
    with page.expect_download() as download:
        page.get_by_role("link", name=name).click()
    return Path(download.value.path()).read_bytes()


def start_over(page, server):
    page.get_by_role("button", name="Start over").click()
    expect(page.get_by_text("Drop a file here")).to_be_visible()
    assert server.get("/api/dedupe", headers={"Authorization": f"Bearer {TOKEN}"}).json()["items"] == []


def test_it_asks_for_a_steward(demo_server, visit):
    page = visit(demo_server, "#/dedupe", token=None).page
    expect(page.get_by_text("Sign in to find the duplicates in a file.")).to_be_visible()
    expect(page.get_by_label("Choose a file")).to_have_count(0)


def test_a_file_gives_groups_and_downloads(demo_server, visit):
    tab = visit(demo_server, "#/dedupe")
    page = tab.page
    page.get_by_label("Columns not to compare").fill("id")
    tab.check_accessibility()
    file = {"name": "people.csv", "mimeType": "text/csv", "buffer": PEOPLE.encode()}
    page.get_by_label("Choose a file").set_input_files(file)
    expect(page).to_have_url(re.compile("job="))
    page.reload()
    table = page.get_by_role("table")
    expect(table.get_by_role("rowheader")).to_have_text(["1", "5", "3"])
    expect(table.get_by_role("row").nth(1)).to_contain_text("Representative")
    marked = [table.get_by_role("row").nth(at).locator("mark").count() for at in (1, 2, 3)]
    assert marked[:2] == [0, 0]
    assert marked[2] > 0
    tab.check_accessibility()
    assert len(records(downloaded(page, "All rows as CSV").decode())) == len(records())
    assert len(records(downloaded(page, "One row for each group as CSV").decode())) == 4
    assert downloaded(page, "All rows as xlsx").startswith(b"PK")
    page.get_by_role("link", name="Dedupe", exact=True).click()
    page.get_by_role("link", name="people.csv").click()
    start_over(page, demo_server)


def test_a_dropped_file_is_paged_and_stays_text(demo_server, visit):
    page = visit(demo_server, "#/dedupe").page
    pairs = [f"{(at * 7919) ** 3:x} {(at * 104729) ** 2:x},{at * 7717}@x{at}.example" for at in range(1, 26)]
    lines = [f"{MARKUP},email", *[f"{MARKUP},javascript:alert(1)"] * 8, *pairs * 2]
    drop(page, (f"{MARKUP}.csv", "\n".join(lines)))
    expect(page.get_by_role("heading", level=1)).to_have_text(f"{MARKUP}.csv")
    expect(page.get_by_role("columnheader", name=MARKUP)).to_be_visible()
    page.get_by_role("button", name="Show more of its 8 rows").click()
    expect(page.get_by_role("cell", name=MARKUP)).to_have_count(8)
    expect(page.locator("main img, main table a")).to_have_count(0)
    page.get_by_role("button", name="Next").click()
    expect(page.get_by_text("Representative", exact=True)).to_have_count(6)
    page.get_by_label("Order").select_option("Least alike first")
    expect(page.get_by_text("1 to 20 of 26")).to_be_visible()
    start_over(page, demo_server)


def test_faults_are_explained(demo_server, visit):
    tab = visit(demo_server, "#/dedupe")
    page = tab.page
    drop(page, ("empty.csv", ""))
    expect(page.get_by_role("alert")).to_have_text("empty.csv is empty.")
    drop(page, ("a.csv", "a"), ("b.csv", "b"))
    expect(page.get_by_role("alert")).to_contain_text("Drop one file.")
    drop(page, ("bad.csv", "a,b\n1,2,3\n"))
    expect(page.get_by_role("alert")).to_contain_text("bad.csv, line 2")
    gone = page.url
    start_over(page, demo_server)
    tab.expected_statuses.add(404)
    page.goto(gone)
    expect(page.get_by_text("This file is gone")).to_be_visible()
