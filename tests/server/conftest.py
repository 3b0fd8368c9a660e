import pytest

from tests.support import copy_demo, serving


@pytest.fixture(scope="package")
def client(tmp_path_factory):
    with serving(
        copy_demo(tmp_path_factory.mktemp("demo")), environment={"FEDERATE_TOKEN": "sesame"}
    ) as client:
        yield client
