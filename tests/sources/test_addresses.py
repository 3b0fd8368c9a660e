"""URLs given in place of files."""

import pytest

from federate.errors import ConfigError
from federate.sources.addresses import Address, read_address


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("data/people.csv", None),
        ("sqlite:///crm.db#old%20customers", Address("url", "sqlite:///crm.db", "old customers")),
        ("postgresql://u:a#b@db.example/crm", Address("url", "postgresql://u:a#b@db.example/crm")),
        ("https://a.example/SPARQL/query", Address("endpoint", "https://a.example/SPARQL/query")),
        ("sparql+https://a.example/q", Address("endpoint", "https://a.example/q")),
        ("api+https://a.example/sparql", Address("api", "https://a.example/sparql")),
        ("https://a.example/all.json?x=1", Address("api", "https://a.example/all.json?x=1")),
    ],
)
def test_what_a_text_points_to(text, expected):
    assert read_address(text) == expected


def test_a_file_on_the_web_is_not_taken_for_an_api():
    with pytest.raises(ConfigError, match="Download it"):
        read_address("https://a.example/people.csv.gz")
