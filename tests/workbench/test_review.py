import pytest
from playwright.sync_api import expect

from tests.keys.holders import crm, started
from tests.steward.people import rebuilt
from tests.support import groups, people_federation, wait_for
from tests.workbench.browsing import TOKEN

NAMES = [
    "Abara",
    "Bellweather",
    "Castellano",
    "Dvorakova",
    "Eriksson",
    "Fontaine",
    "Gallagher",
    "Hashimoto",
    "Iwobi",
    "Jankowski",
]
NAMES += ["Kowalczyk", "Lindgren"]
RULE = """[linkmaps.name-and-phone]
class = "ex:Person"
match = [{ property = "ex:name", compare = "levenshtein", max = 1 }, { property = "ex:phone" }]
"""
SIGNED = {"Authorization": f"Bearer {TOKEN}"}


@pytest.fixture
def near_misses(tmp_path):
    """Twelve pairs whose names are two edits apart."""
    tables = {
        source: "id,name,phone\n"
        + "".join(f"{at},{name}{ending},555-01{at:02}{at:02}{at:02}\n" for at, name in enumerate(NAMES))
        for source, ending in (("left", ""), ("right", "zz"))
    }
    return people_federation(tmp_path, tables, RULE)


def shown(page):
    return page.locator(".comparison-name").first


def press(page, key):
    """Gives the name that the key was for."""
    name = shown(page).inner_text()
    page.keyboard.press(key)
    expect(shown(page)).not_to_have_text(name)
    return name


def standing(client):
    items = client.get("/api/decisions").json()["items"]
    return [
        (NAMES[int(one["a"][0].rpartition("%2F")[2])], one["verdict"])
        for one in items[::-1]
        if not one["undone_at"]
    ]


def test_ten_pairs_by_keyboard(near_misses, serve, visit):
    client = serve(near_misses.folder)
    tab = visit(client, "#/review")
    page = tab.page
    expect(page.locator(".comparison mark")).to_have_text("zz")
    expect(page.get_by_role("list", name="Shares of the score")).to_contain_text("fails")
    tab.check_accessibility()

    slip = press(page, "s")
    page.keyboard.press("z")
    expect(shown(page)).to_have_text(slip)
    verdicts = {"s": "same", "d": "different", "u": "unsure"}
    given = [(press(page, key), verdicts[key]) for key in "dssdussdus"]
    expect(page.get_by_text("2 pairs to review. You have decided 10.")).to_be_visible()
    wait_for(lambda: page.wait_for_timeout(20) or len(standing(client)) == 10)
    assert standing(client) == given
    assert len(groups(near_misses)) == 5

    press(page, "n")
    page.keyboard.press("n")
    page.get_by_role("button", name="Go through them again").click()
    press(page, "d")
    page.keyboard.press("d")
    expect(page.get_by_text("Nothing to review")).to_be_visible()


def test_the_next_pair_needs_no_answer_from_the_server(near_misses, serve, visit):
    page = visit(serve(near_misses.folder), "#/review").page
    expect(shown(page)).to_be_visible()
    page.wait_for_load_state("networkidle")
    page.route("**/api/**", lambda route: None)  # never answered
    assert press(page, "s") != press(page, "d")


def test_someone_else_decides_first(near_misses, serve, visit):
    client = serve(near_misses.folder)

    def decide_first():
        first = client.get("/api/review").json()["items"][0]
        pair = {end: first[end]["record"] for end in "ab"}
        client.post("/api/decisions", json={**pair, "verdict": "different", "author": "Noor"}, headers=SIGNED)

    tab = visit(client, "#/review")
    tab.expected_statuses.add(409)
    page = tab.page
    expect(shown(page)).to_be_visible()
    decide_first()
    expect(page.get_by_text("This pair has been decided meanwhile")).to_be_visible()
    expect(page.get_by_role("button", name="Same")).to_be_disabled()
    press(page, "n")

    # This time the key comes before the page has looked.
    page.evaluate("Object.defineProperty(document, 'hidden', {value: true})")
    decide_first()
    press(page, "s")
    expect(page.get_by_role("alert")).to_contain_text("Noor")
    tab.check_accessibility()
    assert [verdict for _, verdict in standing(client)] == ["different"] * 2


def test_every_failed_verdict_stays_in_sight(near_misses, serve, visit):
    near_misses.tokens.add("bea", "steward")  # so that reading needs a session too
    tab = visit(serve(near_misses.folder), "#/review")
    tab.expected_statuses.add(401)
    page = tab.page
    expect(shown(page)).to_be_visible()
    page.wait_for_load_state("networkidle")
    page.evaluate("Object.defineProperty(document, 'hidden', {value: true})")
    held = []
    page.route("**/api/decisions", lambda route: held.append(route))
    names = [press(page, "s"), press(page, "d")]
    expect(page.get_by_text("Storing:")).to_be_visible()
    page.context.request.delete(f"{tab.root}/api/session")
    for at in range(2):
        wait_for(lambda at=at: page.wait_for_timeout(20) or len(held) > at)
        held[at].fulfill(status=401, json={})
    expect(page.get_by_text("was not stored. Your session has ended.")).to_have_count(2)
    expect(page.get_by_role("heading", name="Sign in")).to_be_visible()
    for name in names:
        expect(page.get_by_role("alert")).to_contain_text(name)


def test_a_failed_undo_can_be_tried_again(near_misses, serve, visit):
    client = serve(near_misses.folder)
    tab = visit(client, "#/review")
    tab.expected_statuses.add(503)
    page = tab.page
    press(page, "s")
    expect(page.get_by_text("Stored:")).to_be_visible()
    page.route("**/api/decisions/*", lambda route: route.fulfill(status=503, json={}), times=1)
    page.keyboard.press("z")
    expect(page.get_by_role("alert")).to_contain_text("Your undo")
    page.keyboard.press("z")
    wait_for(lambda: page.wait_for_timeout(20) or not standing(client))


def test_a_reissued_key_is_shown_answered_and_undone(tmp_path, serve, visit):
    federation = started(tmp_path)
    federation.decide("ex:crm/3", "ex:hr/9", "same")
    rebuilt(federation, crm=crm(ann=1, bob=2, zed=3))
    client = serve(federation.folder)

    def vanished():
        return client.get("/api/decisions", params={"vanished": True}).json()["total"]

    page = visit(client, "#/review?kind=reissued").page
    expect(page.get_by_role("row").filter(has_text="Cathy Dunn")).to_contain_text("Zed Young")
    assert vanished() == 1
    page.get_by_role("button", name="Same person").click()
    expect(page.get_by_text("Nothing to review")).to_be_visible()
    assert vanished() == 0
    page.keyboard.press("z")
    wait_for(lambda: vanished() == 1)
    page.get_by_role("button", name="Another person").click()
    wait_for(lambda: client.get("/api/review").json()["total"] == 0)
