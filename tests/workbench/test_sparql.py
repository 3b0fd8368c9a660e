import re
from pathlib import Path
from urllib.parse import quote

import pytest
from playwright.sync_api import expect

from tests.support import graph_federation, serving

MARKUP = "<img src=x onerror=alert(1)>"
PEOPLE = "SELECT ?person ?name { ?person a schema:Person ; schema:name ?name } ORDER BY ?name"


def numbers(variables, size):
    """A pattern with `size` to the power of `variables` solutions."""
    return " ".join(f"VALUES ?{name} {{ {' '.join(map(str, range(size)))} }}" for name in variables)


def address(query):
    return f"#/sparql?query={quote(query)}"


def editor(page):
    return page.get_by_role("textbox", name="SPARQL query")


def run(page, query):
    editor(page).fill(query)
    page.get_by_role("button", name="Run", exact=True).click()


def downloaded(page, format):
    with page.expect_download() as download:
        page.get_by_role("group", name="Download the whole answer").get_by_text(format, exact=True).click()
    return Path(download.value.path()).read_text()


@pytest.fixture(scope="module")
def odd_server(tmp_path_factory):
    folder = tmp_path_factory.mktemp("odd")
    data = f'<javascript:alert(1)> a :Thing ; :name "{MARKUP}", "a \\"b\\"\\n."@en ; :part [ :size 3 ] .'
    graph_federation(folder, odd=data)
    with serving(folder) as client:
        yield client


def test_an_example_runs_and_is_accessible(demo_server, visit):
    tab = visit(demo_server, "#/sparql", token=None)
    tab.page.get_by_role("button", name="Who worked at Halden").click()
    expect(tab.page.get_by_role("columnheader")).to_have_text(["author", "headline", "balance"])
    expect(editor(tab.page)).to_contain_text("Circuit Quarterly")
    tab.check_accessibility()


def test_a_query_and_its_edits_outlive_a_visit_to_an_entity(demo_server, visit):
    page = visit(demo_server, address(PEOPLE)).page
    expect(editor(page)).to_have_text(PEOPLE)
    editor(page).fill(f"{PEOPLE} LIMIT 2")
    page.get_by_role("table").get_by_role("link").first.click()
    expect(page).to_have_url(re.compile(r"#/entity\?iri=https"))
    expect(editor(page)).to_have_count(0)
    page.go_back()
    expect(editor(page)).to_have_text(f"{PEOPLE} LIMIT 2")
    expect(page.get_by_role("row").nth(3)).to_be_visible()
    editor(page).press("Control+Enter")
    expect(page.get_by_role("row")).to_have_count(3)
    page.go_back()
    expect(editor(page)).to_have_text(PEOPLE)


def test_completion_knows_the_model_and_the_query(demo_server, visit):
    page = visit(demo_server, "#/sparql").page
    for before, typed, offered in [
        ("", "sele", "SELECT"),
        ("SELECT * { ?p ", "a ", r"schema:Person\d+ members"),
        (
            "PREFIX s: <https://schema.org/> PREFIX schema: <urn:x> ASK { ?p ",
            "headl",
            r"s:headline\d+ values",
        ),
        ("SELECT * { ?person ?q ?o FILTER(", "?pe", r"\?person"),
        ("SELECT * { GRAPH ", "gold", "<https://.*/graph/golden>golden values"),
        ("SELECT (", "strle", "STRLENfunction"),
        ("PREFIX ", "sch", "schema: <https://schema.org/>"),
    ]:
        editor(page).fill(before)
        page.keyboard.type(typed)
        expect(page.get_by_role("option").first).to_have_text(re.compile(f"^{offered}$"))
    page.wait_for_timeout(150)  # a menu ignores keys for its first moments
    page.keyboard.press("Tab")
    expect(editor(page)).to_have_text("PREFIX schema: <https://schema.org/>")
    page.keyboard.press("Escape")
    page.keyboard.press("Tab")
    expect(page.get_by_role("button", name="Run", exact=True)).to_be_focused()


def test_an_error_is_marked_until_an_edit(demo_server, visit):
    tab = visit(demo_server, "#/sparql")
    page = tab.page
    tab.expected_statuses.add(400)
    for query, marked in [('ASK {\n ?s ?p "🙂🙂", nope:x }', "nope:x"), ("ASK { ?s ?p \n", "?p")]:
        run(page, query)
        expect(page.get_by_role("alert")).to_contain_text("Line 2, column")
        expect(page.locator(".fault")).to_have_text(marked)
    page.get_by_role("button", name="Go there").click()
    page.keyboard.type("?p ?o }")
    expect(page.locator(".fault")).to_have_count(0)
    page.keyboard.press("Control+Enter")
    expect(page.get_by_text("Yes", exact=True)).to_be_visible()


def test_a_large_answer_is_cut_and_its_download_is_whole(demo_server, visit):
    page = visit(demo_server, address(f"SELECT * {{ {numbers('abcd', 100)} }}")).page
    expect(page.get_by_text("The first 10,000 rows")).to_be_visible()
    expect(page.get_by_role("row")).to_have_count(101)
    page.get_by_role("button", name="Next").click()
    expect(page.get_by_text("101 to 200 of 10,000")).to_be_visible()
    run(page, f"SELECT * {{ {numbers('ab', 100)} }}")
    expect(page.get_by_text(re.compile("^10,000 rows in"))).to_be_visible()
    for padding in ("", "\n#" + "." * 8000):  # too long for an address
        run(page, f"SELECT * {{ {numbers('ab', 101)} }}{padding}")
        expect(page.get_by_role("button" if padding else "link", name="CSV")).to_be_visible()
        assert len(downloaded(page, "CSV").splitlines()) == 101 * 101 + 1


def test_a_query_can_be_cancelled(demo_server, visit):
    endless = f"ASK {{ {numbers('abcdef', 100)} FILTER(?a + ?b + ?c + ?d + ?e + ?f < 0) }}"
    page = visit(demo_server, address(endless)).page
    expect(page.get_by_text("Running")).to_be_visible()
    with page.expect_event("requestfailed"):
        page.get_by_role("button", name="Cancel").click()
    expect(page.get_by_text("Cancelled")).to_be_visible()
    run(page, "ASK { FILTER(false) }")
    expect(page.get_by_text("No", exact=True)).to_be_visible()


def test_an_answer_that_broke_off_is_an_error(demo_server, visit):
    page = visit(demo_server, "#/sparql").page
    body = '<urn:a> <urn:b> <urn:c> .\n\n"\t<\0 INCOMPLETE ANSWER: Out of time.'
    page.route("**/sparql", lambda route: route.fulfill(content_type="application/n-triples", body=body))
    run(page, "DESCRIBE <urn:a>")
    expect(page.get_by_role("alert")).to_have_text("The answer broke off. Out of time.")


def test_a_failing_source_can_be_left_out(demo_server, visit):
    tab = visit(demo_server, "#/sparql")
    tab.expected_statuses.add(502)
    page, down = tab.page, {"detail": "Source 'press': it is down."}
    page.route("**/sparql", lambda route: route.fulfill(status=502, json=down))
    page.route(
        "**/sparql?partial=true",
        lambda route: route.fulfill(
            body='{"boolean":true}\n',
            headers={"federate-partial": "press", "content-type": "application/json"},
        ),
    )
    run(page, "ASK {}")
    page.get_by_role("button", name="Answer without").click()
    expect(page.get_by_text("It lacks what these would give: press")).to_be_visible()


@pytest.mark.parametrize("query", ["SELECT * { ?s ?p ?o }", "DESCRIBE <javascript:alert(1)>"])
def test_data_stays_text(odd_server, visit, query):
    page = visit(odd_server, address(query), token=None).page
    table = page.get_by_role("table")
    for text in (MARKUP, 'a "b" . @en', "ex:Thing", "3"):
        expect(table.get_by_role("cell", name=text, exact=True)).to_be_visible()
    targets = {link.get_attribute("href") for link in table.get_by_role("link").all()}
    assert targets == {"#/entity?iri=javascript%3Aalert%281%29"}
    assert MARKUP in downloaded(page, "TSV" if query.startswith("SELECT") else "Turtle")


def test_every_starter_answers(odd_server, visit):
    page = visit(odd_server, "#/sparql", token=None).page
    starters = page.locator(".example-list button")
    expect(starters).to_have_count(5)
    for starter in starters.all():
        with page.expect_response("**/sparql") as answer:
            starter.click()
        assert answer.value.ok
