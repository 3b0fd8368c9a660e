"""The Overview and Quality pages: each mark leads to what it counts."""

import re

from playwright.sync_api import expect

from tests.support import EX, people_federation

MARKUP = "<img src=x onerror=alert(1)>"
SHAPES = f"""@prefix sh: <http://www.w3.org/ns/shacl#> . @prefix ex: <{EX}> .
    ex:Shape sh:targetClass ex:Person ;
        sh:property [ sh:path ex:name ; sh:maxCount 1 ; sh:message "<b>One</b> name" ] ."""


def test_each_mark_leads_to_the_entities_that_it_counts(demo_server, visit):
    tab = visit(demo_server, token=None)
    page = tab.page
    expect(page.get_by_role("link", name="To review")).to_contain_text("2")
    expect(page.get_by_role("link", name="Open proposals")).to_contain_text("Nothing is waiting")
    expect(page.get_by_role("link", name="Consistency")).to_contain_text("40.9%")
    expect(page.get_by_text("Up to date")).to_have_count(4)
    tab.check_accessibility()

    page.get_by_role("link", name="email: 3 links").focus()
    expect(page.get_by_role("link", name="Canonical IRIs and hr")).to_have_css("opacity", "0.12")
    for mark, found in [
        ("email and crm: 3 entities", "3 entities"),
        ("missed.csv: 1 link", "1 entity"),
        ("billing: 4 records", "4 entities"),
        (re.compile(r"^1 record 24"), "24 entities"),
        (re.compile(r"^hr crm 6"), "6 entities"),
        ("Merged entities 6", "6 entities"),
    ]:
        page.get_by_role("link", name=mark).press("Enter")
        expect(page.get_by_role("status").filter(has_text=found)).to_have_text(found)
        page.go_back()


def test_quality_leads_to_examples_and_their_entities(tmp_path, serve, visit):
    federation = people_federation(
        tmp_path,
        {"hr": f"id,name,email\n1,{MARKUP},a@x\n2,Bo,\n", "crm": "id,name,email\n1,Ann,a@x\n"},
        '[linkmaps."<i>email"]\nclass = "ex:Person"\nmatch = [{ property = "ex:email" }]\n',
        files={"ontologies/shapes.ttl": SHAPES},
    )
    client = serve(tmp_path)
    (tmp_path / "hr.rq").write_text((tmp_path / "hr.rq").read_text() + "\n# edited")
    tab = visit(client, token=None)
    page = tab.page
    expect(page.get_by_role("row", name="hr")).to_contain_text("Changed since")
    expect(page.locator(".diagram .rule .name")).to_have_text("<i>email")

    page.get_by_role("link", name="Consistency").click()
    faults = page.get_by_role("group", name="Faults").get_by_role("link")
    expect(faults).to_have_text(["1 of 1 entities"] * 2)
    tab.check_accessibility()
    page.get_by_role("link", name="Consistency of crm").click()
    expect(faults).to_have_count(1)
    faults.click()
    expect(page.get_by_role("link", name=MARKUP)).to_have_attribute(
        "href", re.compile(r"#/entity\?iri=.*hr%2F1")
    )
    expect(page.get_by_role("row", name="Ann")).to_contain_text("crm.csv, line 2")

    page.go_back()
    page.get_by_role("link", name="1 result").click()
    expect(page.get_by_role("row", name=MARKUP)).to_contain_text("<b>One</b> name")
    tab.check_accessibility()

    federation.decide("ex:hr/1", "ex:crm/1", "different")
    client.get("/api/quality/latest?refresh=true")
    page.go_back()
    expect(page.get_by_text("Everything conforms")).to_be_visible()
