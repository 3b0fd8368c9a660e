from playwright.sync_api import expect

from tests.support import copy_demo
from tests.workbench.browsing import TOKEN


def test_the_printed_link_signs_in_once(demo, serve, visit):
    client = serve(demo)
    route = "#" + client.sign_in_link.partition("#")[2]
    page = visit(client, route, token=None).page
    expect(page.get_by_role("button", name="Sign out")).to_be_visible()
    assert "code" not in page.url
    assert page.evaluate("document.cookie") == ""
    assert [(one["httpOnly"], one["sameSite"]) for one in page.context.cookies()] == [(True, "Strict")]

    late = visit(client, "#/", token=None)
    late.expected_statuses.add(401)
    expect(late.open(route).page.get_by_role("alert")).to_contain_text("used already")

    page.get_by_role("button", name="Sign out").click()
    expect(page.get_by_role("link", name="Sign in")).to_be_visible()


def test_a_shared_server_asks_for_a_token_and_keeps_the_address(demo, serve, visit):
    tab = visit(serve(demo, "--public-url", "http://people.example"), "#/entity?iri=crm:1001", token=None)
    tab.expected_statuses.add(401)
    page = tab.page
    page.get_by_label("Token").first.fill("guess")
    page.keyboard.press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("wrong")
    tab.check_accessibility()
    page.get_by_label("Token").first.fill(TOKEN)
    page.get_by_label("Your name").fill("Noor")
    page.keyboard.press("Enter")
    expect(page.get_by_role("heading", level=1)).to_contain_text("Marchetti")
    expect(page.get_by_role("banner")).to_contain_text("Noor")


def test_the_policy_stops_injected_script(demo_server, visit):
    tab = visit(demo_server)
    expect(tab.page.get_by_role("heading", level=1)).to_be_visible()
    with tab.page.expect_console_message(lambda message: "Content Security Policy" in message.text):
        tab.page.evaluate(
            "document.body.insertAdjacentHTML('beforeend', '<img src=\"data:,\" onerror=\"ran = 1\">')"
        )
    assert tab.page.evaluate("window.ran") is None
    tab.errors.clear()


def test_one_link_opens_several_federations(tmp_path, serve, visit):
    folders = [tmp_path / name for name in ("north", "south side")]
    for folder in folders:
        folder.mkdir()
        copy_demo(folder)
    client = serve(tmp_path, *map(str, folders))
    tab = visit(client, "#" + client.sign_in_link.partition("#")[2], token=None)
    expect(tab.page.get_by_role("button", name="Sign out")).to_be_visible()
    tab.open("../south%20side/#/entity?iri=crm:1001")
    expect(tab.page.get_by_role("banner")).to_contain_text("south side")
    expect(tab.page.get_by_role("button", name="Merge with")).to_be_visible()
