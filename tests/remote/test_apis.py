"""JSON web APIs, and their ways of paging."""

import pytest

from federate.errors import SourceError
from tests.mocks import Answer, in_turn, mock
from tests.support import rows

NAMES = "SELECT ?s ?name { ?s ex:name ?name }"
ITEMS = [{"id": n, "name": f"n{n}"} for n in range(5)]
ALL = [(str(n), f"n{n}") for n in range(5)]


def paged(request):
    """Serves ITEMS by twos, in the way that the path names."""
    at = int(request.parameters.get("at", 0))
    start = at * 2 if "page" in request.path else at
    items, following = ITEMS[start : start + 2], start + 2 if start + 2 < len(ITEMS) else None
    link = following and f"{request.path}?at={following}"
    return {
        "/link": Answer(items, headers={"Link": link and f'</first>; rel="first", <{link}>; rel="next"'}),
        "/next": {"value": items, "@odata.nextLink": link},
        "/cursor": {"data": {"items": items}, "meta": {"next_cursor": following}},
        "/more": {"data": items, "after": start + 2, "has_more": bool(following)},
        "/page-total": {"results": items, "count": len(ITEMS)} if items else Answer(status=404),
    }.get(request.path, items)


@pytest.mark.parametrize(
    ("path", "paging"),
    [
        ("link", ""),
        ("next", 'next = "@odata.nextLink"'),
        ("cursor?size=2", 'cursor = "meta.next_cursor", parameter = "at"'),
        ("more", 'cursor = "after", parameter = "at", more = "has_more"'),
        ("page?at=0", 'page = "at"'),
        ("page-total?at=0", 'page = "at", total = "count"'),
        ("offset", 'offset = "at"'),
        ("offset", 'offset = "at", max_pages = 3'),
        ("link", "max_pages = 3"),
    ],
)
def test_paging(federation, path, paging, monkeypatch, stored):
    monkeypatch.setenv("TOKEN", "hunter2\n")
    settings = f'paging = {{ {paging} }}\nheaders = {{ Authorization = "Bearer ${{TOKEN}}" }}'
    with mock(paged) as server:
        assert rows(federation(f'api = "{server.url}/{path}"\n{settings}'), NAMES) == ALL
    assert {request.headers["authorization"] for request in server.requests} == {"Bearer hunter2"}
    assert all("size" in request.parameters for request in server.requests) == ("size" in path)
    assert b"hunter2" not in stored()


def test_values_keep_their_spelling(federation):
    body = b'{"tags": [{"a": 1}], "people": [{"id": 12345678901234567890, "name": {"first": 1.50}}]}'
    with mock(in_turn(Answer(body))) as server:
        crm = federation(f'api = "{server.url}"\nrows = "people"', "name_first")
        assert rows(crm, "SELECT ?s ?o { ?s ?p ?o }") == [("12345678901234567890", "1.50")]


def linked(body, target):
    return Answer(body, headers={"Link": f"<{target}>; rel=next"})


@pytest.mark.parametrize(
    ("respond", "paging", "said"),
    [
        (in_turn(linked(ITEMS[:1], "?p=2"), linked(ITEMS[1:], "?p=1")), "", "leads back"),
        (in_turn(ITEMS), 'page = "p"', "page 2 repeats"),
        (lambda request: [request.parameters], 'page = "p", max_pages = 9', "more than 9 pages"),
        (in_turn({"data": ITEMS, "meta": {"nextCursor": "x"}}), "", "'meta.nextCursor'"),
        (in_turn({"data": ITEMS, "has_more": True}), 'cursor = "typo", parameter = "c"', "'has_more'"),
        (in_turn({"data": ITEMS, "pageInfo": {"hasNextPage": True}}), "", "'pageInfo.hasNextPage'"),
        (in_turn({"data": ITEMS, "meta": {"pages": {"links": {"next": "?p=2"}}}}), "", "links.next'"),
        (in_turn(linked({"data": ITEMS}, "?p=2")), 'cursor = "typo", parameter = "c"', "'Link'"),
        (in_turn({"data": ITEMS}, {"data": [], "go": True}), 'page = "p", more = "go"', "'go'"),
        (in_turn({"data": ITEMS}, {"data": [], "errors": ["busy"]}), 'page = "p"', "an error in place"),
        (in_turn(linked({"data": ITEMS}, "?p=2"), {"data": {"error": "busy"}}), "", "not an array"),
        (in_turn(b'[{"id": 1, "id": 2}]'), "", "the key 'id' twice"),
        (in_turn({"data": ITEMS, "count": 6}), 'total = "count"', "reports 6 rows"),
        (
            lambda r: {"data": [r.parameters] * 2, "n": 3},
            'page = "p", total = "n"',
            "3 rows, but its pages held 4",
        ),
        (in_turn({"data": ITEMS, "total": {"value": 5}}), 'total = "total"', "Did you mean 'total.value'"),
        (in_turn({"data": ITEMS, "meta": {"total": 5}}), 'total = "total"', "Did you mean 'meta.total'"),
        (in_turn({"data": ITEMS}), 'total = "total"', "no whole number at 'total'. Check"),
        (in_turn({"ok": False, "errors": []}), "", "shows no rows"),
        (in_turn({"data": ITEMS}, {"errors": []}), 'page = "p"', "has no 'data'"),
        (in_turn(ITEMS, {"errors": []}), 'page = "p"', "not an array"),
        (in_turn(ITEMS[:1], Answer(status=404)), 'page = "p"', "404"),
        (in_turn(linked(ITEMS, "mailto:a@b.example")), "", "no web address"),
        (
            in_turn(linked(ITEMS[:1], "?p=2"), Answer(b"[{", headers={"Content-Length": None})),
            "",
            "cut short",
        ),
    ],
)
def test_a_failed_read_keeps_the_last_build(federation, respond, paging, said):
    with mock(in_turn(ITEMS)) as server:
        federation(f'api = "{server.url}"').build()
    with mock(respond) as server, pytest.raises(SourceError, match=f"'crm'.*{said}"):
        (crm := federation(f'api = "{server.url}/?p=1"\npaging = {{ {paging} }}')).build()
    assert rows(crm, NAMES) == ALL


def test_an_awkward_link_header(federation):
    first = Answer(ITEMS[:2], headers={"Link": '</0>; rel=prev, </a;b,c>; title="x=y"; REL="last Next"'})
    with mock(in_turn(first, ITEMS[2:])) as server:
        assert rows(federation(f'api = "{server.url}"'), NAMES) == ALL
    assert server.requests[1].path == "/a;b,c"


@pytest.mark.parametrize(("body", "settings"), [([], ""), ({"data": []}, 'rows = "data"')])
def test_no_rows(federation, body, settings):
    with mock(in_turn(body)) as server:
        assert rows(federation(f'api = "{server.url}"\n{settings}'), NAMES) == []


def test_a_cursor_that_is_not_there_is_noted(federation):
    with mock(in_turn({"data": ITEMS})) as server:
        crm = federation(f'api = "{server.url}"\npaging = {{ cursor = "after", parameter = "c" }}')
        assert "no 'after' in the reply" in crm.build().warnings[0]


def test_another_origin_gets_no_credentials(federation):
    with mock(in_turn(ITEMS[2:])) as other, mock(in_turn(linked(ITEMS[:2], other.url))) as server:
        address = server.url.replace("//", "//ann:hunter2@")
        assert rows(federation(f'api = "{address}?key=hunter2"\nheaders.X-Key = "hunter2"'), NAMES) == ALL
    assert "authorization" in server.requests[0].headers
    assert "authorization" not in other.requests[0].headers and "hunter2" not in repr(other.requests)


def test_pushed_rows(federation):
    with mock(in_turn(ITEMS)) as server:
        crm = federation(f'api = "{server.url}"\nkey = "id"')
        crm.push("crm", [{"id": 0, "name": "Ann"}])
        crm.remove("crm", ["1"])
        assert rows(crm, NAMES) == [("0", "Ann"), *ALL[2:]]
        crm.build()
    assert rows(crm, NAMES) == [("0", "Ann"), *ALL[2:]]


def test_special_numbers_are_as_in_a_file(federation):
    with mock(in_turn(b'[{"id": 1, "name": NaN}, {"id": 2, "name": Infinity}]')) as server:
        assert rows(federation(f'api = "{server.url}"'), NAMES) == [("2", "INF")]


@pytest.mark.parametrize(
    "answer",
    [
        {"data": ITEMS, "meta": {"total": 50}},
        {"data": ITEMS, "total": {"value": 50}},
        Answer(ITEMS, headers={"X-Total-Count": 50}),
    ],
)
def test_a_larger_total_is_refused_unless_it_counts_something_else(federation, answer):
    with mock(lambda _: answer) as server:
        with pytest.raises(SourceError, match="is 50, but 5 rows were read"):
            federation(f'api = "{server.url}"').build()
        assert rows(federation(f'api = "{server.url}"\npaging = {{ total = "" }}'), NAMES) == ALL


@pytest.mark.parametrize(
    ("answer", "problem"),
    [
        ({"data": ITEMS, "meta": {"after": "x"}}, "Did you mean 'meta.after'"),
        (Answer(ITEMS, headers={"Content-Encoding": "gzip, gzip"}), "compressed more than once"),
        (Answer(ITEMS, headers={"Content-Encoding": "zstd"}), "not with gzip"),
    ],
)
def test_a_misspelt_cursor_and_a_reply_packed_twice(federation, answer, problem):
    paging = 'paging = { cursor = "meta.aftr", parameter = "at" }'
    with mock(lambda _: answer) as server, pytest.raises(SourceError, match=problem):
        federation(f'api = "{server.url}"\n{paging}').build()
