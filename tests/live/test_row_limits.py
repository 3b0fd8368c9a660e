"""How many rows an endpoint may give to one SERVICE, or to one pattern over a live source."""

import pytest

from federate.errors import LimitError
from federate.live import from_endpoint
from federate.query import services
from federate.remote import joins
from tests.remote.test_endpoint import capping, numbered
from tests.support import HEAD, write

SUBJECTS = f"VALUES ?s {{ {' '.join(f'ex:{n}' for n in range(200))} }}"


@pytest.mark.parametrize("cap", [50, 1000])
@pytest.mark.parametrize("narrowing", ["", SUBJECTS], ids=["whole", "in portions"])
@pytest.mark.parametrize("is_live", [False, True])
def test_the_limit_is_exact_and_known_early(tmp_path, monkeypatch, cap, narrowing, is_live):
    monkeypatch.setattr(joins, "VALUES_AT_A_TIME", 40)
    limited = from_endpoint if is_live else services
    with capping(numbered(200), cap) as server:
        settings = f'[sources.press]\nendpoint = "{server.url}"\nlive = {str(is_live).lower()}'
        federation = write(tmp_path, {"federation.toml": HEAD + settings})
        query = f"SELECT * {{ {narrowing} {'' if is_live else f'SERVICE <{server.url}>'} {{ ?s ex:p ?o }} }}"
        monkeypatch.setattr(limited, "MOST_ROWS", 200)
        assert len(federation.query(query)) == 200
        monkeypatch.setattr(limited, "MOST_ROWS", 199)
        server.requests.clear()
        with pytest.raises(LimitError, match="'press' has more than the limit of 199 rows"):
            federation.query(query)
    assert server.requests[0].parameters["query"].endswith("LIMIT 200")
    assert not any("OFFSET" in request.parameters["query"] for request in server.requests)
