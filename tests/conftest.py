import os
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from tests.support import copy_demo

pytest_plugins = ["tests.servers", "tests.partitions.divided"]

settings.register_profile(
    "quick", derandomize=True, deadline=None, database=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("quick")

SHARED = Path(os.environ.get("FEDERATE_SHARED", Path(__file__).parents[2] / "shared"))


@pytest.fixture(scope="session")
def shared():
    """The folder of public data sets and conformance suites."""
    if not SHARED.is_dir():
        pytest.skip("the public data sets are absent: point FEDERATE_SHARED at them")
    return SHARED


@pytest.fixture
def demo(tmp_path):
    """A copy of the demo."""
    return copy_demo(tmp_path)


def pytest_make_parametrize_id(val, argname):
    """Packed files hold the time, and parallel workers must agree on the tests' names."""
    return argname if isinstance(val, bytes) else None
