from playwright.sync_api import expect

from tests.support import graph_federation


def test_a_route_can_be_tried_under_a_federations_name(tmp_path, serve, visit):
    """`visit` fails on any refusal by the policy, and on any request to another host."""
    for name in ("north", "south"):
        graph_federation(tmp_path / name, things=f":a a :{name} .")
    client = serve(tmp_path / "north", str(tmp_path / "north"), str(tmp_path / "south"))
    assert "unsafe" not in client.get("/docs").headers["content-security-policy"]
    tab = visit(client, "docs", token=None)
    page = tab.page
    expect(page.get_by_text("/api/model")).to_be_visible()
    tab.check_accessibility()
    page.get_by_text("/api/model").click()
    page.get_by_role("button", name="Try it out").click()
    page.get_by_role("button", name="Execute").click()
    expect(page.locator(".live-responses-table")).to_contain_text("https://example.org/north")
