"""An entity with more values than a page or a comparison takes."""

import pytest

from federate.base.deadline import Deadline
from federate.reconcile.extending import extend
from federate.reconcile.queries import Extension
from tests.support import EX, graph_federation

LONG_DECIMAL = "12345678901234567.891"


@pytest.fixture(scope="module")
def federation(tmp_path_factory):
    records = "".join(f':r{n} :email "{n}@x" ; :name "N{n}" .' for n in range(300))
    links = "".join(f":r0,:r{n},same\n" for n in range(1, 300))
    tags = f":many :worth {LONG_DECIMAL} ; :tag {', '.join(map(str, range(1100)))} ."
    return graph_federation(
        tmp_path_factory.mktemp("large"), {"linksets/same.csv": f"a,b,verdict\n{links}"}, one=records + tags
    )


def test_a_page_of_values_holds_whole_records(federation):
    assert [one.value for one in federation.entity(":r0", limit=4).values] == ["0@x", "N0", "1@x", "N1"]


def test_pages_of_links_hold_each_once(federation):
    pages = [federation.entity(":r0", limit=100, offset=offset) for offset in (0, 100, 200)]
    assert len({link for page in pages for link in ((one.a, one.b) for one in page.links)}) == 299
    assert {page.links_total for page in pages} == {299}


@pytest.mark.parametrize("values", ["golden", "all"])
def test_an_extension_loses_no_value_and_no_digit(federation, values):
    columns = [{"id": EX + name, "settings": {"values": values}} for name in ("tag", "worth")]
    asked = Extension(ids=[":many"], properties=columns)
    tags, worth = extend(federation.snapshot(), asked, Deadline())["rows"][":many"].values()
    assert (len(tags), worth) == (1100, [{"str": LONG_DECIMAL}])
