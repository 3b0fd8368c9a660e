from urllib.parse import quote

from playwright.sync_api import expect

from federate import Federation
from tests.support import EX, graph_federation

INES = "#/entity?iri=crm:1001"
PEOPLE = "SELECT (COUNT(DISTINCT ?person) AS ?people) { ?person a schema:Person }"
MARKUP = "<img src=x onerror=alert(1)><script>alert(2)</script>"


def count_people(tab):
    """In the editor, as a steward would."""
    tab.open(f"#/sparql?query={quote(PEOPLE)}")
    return int(tab.page.get_by_role("table").locator("tbody td").last.inner_text())


def test_search_open_split_query_and_undo(demo, serve, visit):
    client = serve(demo)
    tab, analyst = visit(client), visit(client)
    page, before = tab.page, count_people(analyst)

    expect(page.get_by_role("link", name="Search", exact=True)).to_be_visible()
    page.keyboard.press("/")
    expect(page.locator("main input").first).to_be_focused()
    page.keyboard.type("marcheti ines")
    page.get_by_role("main").get_by_text("Marchetti").first.click()
    expect(page.get_by_text("4 records from 4 sources")).to_be_visible()

    page.get_by_role("button", name="Split off press:marchetti").click()
    dialog = page.get_by_role("dialog")
    expect(dialog.get_by_role("region", name="After")).to_contain_text("2 entities")
    tab.check_accessibility()
    assert client.get("/api/decisions").json()["total"] == 0
    dialog.get_by_label("Note").fill("A namesake")
    dialog.get_by_role("button", name="Split", exact=True).click()
    expect(page.get_by_text("3 records from 3 sources")).to_be_visible()
    analyst.page.reload()
    assert count_people(analyst) == before + 1

    page.get_by_role("link", name="History").click()
    expect(page.get_by_text("A namesake")).to_be_visible()
    expect(page.get_by_text("was split into")).to_be_visible()
    tab.check_accessibility()
    page.get_by_role("button", name="Undo decision 1").click()
    dialog.get_by_role("button", name="Undo", exact=True).click()
    expect(page.get_by_text("4 records from 4 sources")).to_be_visible()
    analyst.page.reload()
    assert count_people(analyst) == before


def test_merge_pin_and_undo_from_the_message(demo, serve, visit):
    tab = visit(serve(demo), "#/entity?iri=crm:1007")
    page = tab.page
    page.get_by_role("button", name="Merge with").click()
    expect(page.get_by_role("searchbox")).to_be_focused()
    page.keyboard.type("priya")
    page.get_by_role("dialog").get_by_role("button", name="Priya Raman").click()
    expect(page.get_by_role("region", name="After")).to_contain_text("1 entity")
    tab.check_accessibility()
    page.get_by_role("button", name="Merge", exact=True).click()
    expect(page.locator(".golden")).to_contain_text("Raman")

    page.get_by_role("button", name="Make Holm the golden value").click()
    expect(page.locator(".survivor", has_text="pinned")).to_contain_text("Holm")
    page.get_by_role("status").get_by_role("button", name="Undo").click()
    expect(page.get_by_text("pinned")).to_have_count(0)

    tab.open("#/decisions")
    expect(page.get_by_role("listitem").filter(has_text="undone by")).to_contain_text("Greta Holm")
    tab.check_accessibility()
    with page.expect_download() as download:
        page.get_by_role("link", name="CSV").click()
    assert ",same," in download.value.path().read_text()


def test_a_merge_against_other_decisions_says_so_first(demo, serve, visit):
    federation = Federation(demo)
    federation.decide("crm:1007", f"{EX}staff/006", "same")
    federation.decide("crm:1007", "crm:1004", "different", note="Not her")
    priya = federation.entity("crm:1004").iri
    tab = visit(serve(demo), "#/entity?iri=crm:1007")
    tab.expected_statuses.add(409)
    page = tab.page
    page.get_by_role("button", name="Merge with").click()
    page.get_by_role("searchbox").fill("crm:1004")
    page.get_by_role("button", name="Priya Raman").click()
    expect(page.get_by_role("dialog")).to_contain_text("would not all end in one entity")

    federation.decide(priya, "crm:1004", "same")
    page.get_by_role("button", name="Merge", exact=True).click()
    expect(page.get_by_role("dialog").locator(".decision")).to_have_count(3)
    expect(page.get_by_role("dialog")).to_contain_text("Not her")


def test_every_view_of_an_entity(demo_server, visit):
    tab = visit(demo_server, INES, token=None)
    page = tab.page
    given = page.locator(".golden > div", has_text="Given name")
    expect(given).to_contain_text("conflict")
    expect(given.locator(".survivor")).to_contain_text("Inès")
    expect(given.locator(".value-line.muted")).to_contain_text("crm")
    tab.check_accessibility()

    page.get_by_role("link", name="Records").click()
    expect(page.get_by_role("columnheader")).to_have_count(4)
    tab.check_accessibility()

    page.get_by_role("link", name="Links").click()
    page.locator("summary", has_text="name-and-phone").click()
    expect(page.get_by_role("list", name="Shares of the score")).to_contain_text("2025550141")
    expect(page.locator(".link-graph .node")).to_have_count(4)
    tab.check_accessibility()

    page.get_by_role("link", name="JSON and RDF").click()
    expect(page.locator("pre")).to_contain_text('"golden"')
    page.get_by_role("link", name="Turtle").click()
    expect(page.locator("pre")).to_contain_text("schema:givenName")
    tab.check_accessibility()
    page.get_by_role("navigation", name="Formats").get_by_role("link", name="SPARQL").click()
    page.get_by_role("link", name="Run in the editor").click()
    expect(page.get_by_role("table")).to_contain_text("ines.marchetti@mail.example")


def test_references_lead_both_ways_and_hostile_data_stays_text(tmp_path, serve, visit):
    people = f"""
        <javascript:alert(3)> a :Person ; :name "{MARKUP}" ; :homepage <javascript:alert(4)> ;
            :worksFor :acme .
        :acme a :Company ; :name "Acme" ."""
    graph_federation(tmp_path, one=people, two='<javascript:alert(3)> :name "<b>Bold</b>" .')
    tab = visit(serve(tmp_path), "#/entity?iri=:acme")
    page = tab.page
    page.locator(".card", has_text="Referred to by").get_by_role("link", name=MARKUP).click()
    expect(page.get_by_role("heading", level=1)).to_have_text(MARKUP)
    for view, text in (("Records", "<b>Bold</b>"), ("Links", "Both sources"), ("JSON and RDF", MARKUP)):
        page.get_by_role("link", name=view).click()
        expect(page.get_by_role("main")).to_contain_text(text)
        expect(page.locator("main :is(img, script, b), a:not([href^='#/'])")).to_have_count(0)
    page.get_by_role("link", name="Profile").click()
    page.locator(".golden").get_by_role("link", name="javascript:alert(4)").click()
    expect(page.get_by_text("No source describes this")).to_be_visible()
    page.go_back()
    page.locator(".card", has_text="Refers to").get_by_role("link", name="Acme").click()
    expect(page.get_by_role("heading", level=1)).to_have_text("Acme")


def test_an_unknown_entity_or_page_says_so(demo_server, visit):
    tab = visit(demo_server, "#/entity?iri=crm:9")
    tab.expected_statuses.add(404)
    expect(tab.page.get_by_text("No source mentions")).to_be_visible()
    tab.open("#/nowhere")
    expect(tab.page.get_by_role("heading", name="There is no such page")).to_be_visible()
