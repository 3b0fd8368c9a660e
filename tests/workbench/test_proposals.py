from playwright.sync_api import expect

from tests.support import run

REASON = "<i>She married</i>"


def test_a_reader_proposes_and_a_steward_answers(demo, serve, visit):
    tokens = [
        run(demo, "token", "add", name, "--role", role).stdout.strip()
        for name, role in (("rita", "reader"), ("sam", "steward"))
    ]
    client = serve(demo)
    reader = visit(client, "#/entity?iri=crm:1007", token=tokens[0])
    page = reader.page
    page.get_by_role("button", name="Propose a merge").click()
    page.get_by_role("searchbox").fill("priya")
    page.get_by_role("dialog").get_by_role("button", name="Priya Raman").click()
    page.get_by_label("Why?").fill(REASON)
    page.get_by_role("button", name="Propose that they are the same").click()
    expect(page.get_by_text("Proposed.")).to_be_visible()
    reader.open("#/entity?iri=crm:1001")
    page.get_by_role("button", name="Split off press:marchetti").click()
    page.get_by_role("button", name="Propose that they differ").click()
    expect(page.get_by_role("dialog")).to_have_count(0)
    reader.open("#/proposals")
    expect(page.get_by_text("It takes a steward to accept or reject")).to_be_visible()

    steward = visit(client, "#/proposals", token=tokens[1])
    page = steward.page
    merge, split = (page.get_by_role("article", name=f"Proposal {number}") for number in (1, 2))
    expect(merge).to_contain_text(REASON)
    expect(merge.get_by_role("table")).to_contain_text("Raman")
    steward.check_accessibility()
    merge.get_by_role("button", name="Accept").click()
    expect(page.get_by_role("region", name="After")).to_contain_text("1 entity")
    page.get_by_role("dialog").get_by_role("button", name="Accept").click()
    split.get_by_role("button", name="Reject").click()
    page.get_by_label("Why?").fill("It is her")
    page.keyboard.press("Enter")
    expect(page.get_by_text("No open proposals")).to_be_visible()
    page.get_by_role("link", name="Rejected").click()
    expect(split).to_contain_text("Rejected by sam")

    signed = {"Authorization": f"Bearer {tokens[0]}"}
    for a, b in (("crm:1007", "crm:1004"), ("crm:1001", "press:marchetti")):
        assert client.get("/api/explain", params={"a": a, "b": b}, headers=signed).json()["same"]
