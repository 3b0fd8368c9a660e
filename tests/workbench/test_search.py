"""The Search page."""

import re

from playwright.sync_api import expect

from tests.support import graph_federation

MARKUP = "<img src=x onerror=alert(1)> Zed"


def test_typing_and_keys(demo_server, visit):
    tab = visit(demo_server, token=None)
    page, box, names = tab.page, tab.page.get_by_role("searchbox"), tab.page.locator(".hit strong")
    expect(page.get_by_role("heading", name="Overview")).to_be_visible()
    page.keyboard.press("/")
    expect(box).to_be_focused()
    visited = page.evaluate("history.length")

    # The reply to the first letter is held back until after the whole word's.
    held = []
    page.route(re.compile(r"api/entities\?q=g&"), lambda route: held.append(route))
    with page.expect_request(re.compile(r"q=g&")):
        page.keyboard.type("g")
    page.keyboard.type("erta holm")
    expect(names).to_have_text(["Greta Holm"])
    held[0].continue_()
    tab.check_accessibility()
    expect(names).to_have_text(["Greta Holm"])
    assert page.url.endswith("#/search?q=gerta+holm") and page.evaluate("history.length") == visited

    page.keyboard.press("ArrowDown")
    expect(page.locator(".hit")).to_be_focused()
    page.keyboard.type(" qqq")
    expect(page.get_by_text("Nothing matches “gerta holm qqq”")).to_be_visible()

    box.fill("alcazar")
    box.press("Enter")  # before the reply
    expect(page.get_by_role("heading", level=1)).to_have_text("Mateo Alcázar")
    page.go_back()
    expect(box).to_have_value("alcazar")
    expect(page.locator(".hit strong mark")).to_have_text("Alcázar")


def test_filters_and_pages(demo_server, visit):
    tab = visit(demo_server, "#/search?link=email&min_records=4", token=None)
    page, hits = tab.page, tab.page.locator(".hit")
    expect(hits).to_have_count(demo_server.get("/api/entities?link=email&min_records=4").json()["total"])
    page.get_by_role("button", name="Remove the filter: Linked by email").click()
    page.get_by_role("button", name="Remove the filter: 4 or more records").click()
    expect(hits).to_have_count(20)
    page.get_by_role("button", name="Next").click()
    expect(hits).to_have_count(10)

    page.get_by_label("Class").select_option(label="Person")
    expect(hits).to_have_count(13)
    for source, count in (("hr", 8), ("billing", 3)):
        page.get_by_role("button", name=source).click()
        expect(hits).to_have_count(count)
    page.go_back()
    expect(hits).to_have_count(8)

    tab.expected_statuses.add(400)
    tab.open("#/search?source=gone")
    expect(page.get_by_role("alert")).to_contain_text("There is no source 'gone'")
    page.get_by_role("button", name="gone").click()
    expect(hits).to_have_count(20)


def test_markup_and_addresses_stay_text(tmp_path, serve, visit):
    graph_federation(tmp_path, a=f'<javascript:alert(1)> a :Thing ; :name "{MARKUP}" ; :note "<b>bold</b>" .')
    page = visit(serve(tmp_path), "#/search?q=%3Cimg+zed", token=None).page
    expect(page.locator(".hit strong")).to_have_text(MARKUP)
    expect(page.locator(".hit")).to_contain_text("<b>bold</b>")
    expect(page.locator(".hit")).to_have_attribute("href", "#/entity?iri=javascript%3Aalert%281%29")
    expect(page.locator("main img, main b")).to_have_count(0)


def test_classes_that_read_alike_are_told_apart(tmp_path, serve, visit):
    graph_federation(tmp_path, a=":x a <urn:one:Person> . :y a <urn:two:Person> . :z a <urn:one:Place> .")
    options = visit(serve(tmp_path), "#/search").page.locator(".search-filters option")
    expect(options).to_have_count(4)
    assert sorted(options.all_inner_texts()) == ["Any class", "Place", "urn:one:Person", "urn:two:Person"]
