import pytest

from federate.errors import ConfigError
from federate.shacl import read_shapes
from tests.support import EX

SHAPE = """@prefix sh: <http://www.w3.org/ns/shacl#> .
<S> sh:targetClass <P> ; sh:nodeKind sh:IRI ; sh:severity sh:Warning ."""


@pytest.mark.parametrize(
    ("right", "wrong", "said"),
    [
        ("targetClass", "targetclass", "The nearest is sh:targetClass"),
        ("Warning", "warning", "none of sh:Violation, sh:Warning, sh:Info"),
        ("http:", "https:", "with http and not https"),
    ],
)
def test_a_slip_that_would_change_the_verdict_is_refused(tmp_path, right, wrong, said):
    (tmp_path / "ontologies").mkdir()
    (tmp_path / "ontologies/s.ttl").write_text(SHAPE.replace(right, wrong))
    with pytest.raises(ConfigError, match=said):
        read_shapes(tmp_path, EX)
