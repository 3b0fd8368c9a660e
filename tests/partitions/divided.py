"""Workers that divide even tiny work, and copy each task as Spark would, with no JVM."""

import cloudpickle
import pytest

from federate.partitions import parcels, workers
from federate.partitions.parcels import packed, unpacked
from federate.partitions.workers import Bounded


class Divided(Bounded):
    is_remote = True

    def parts(self, working_bytes):
        return 3

    def keep(self, value):
        return unpacked(packed(value, self.folder, cloudpickle.dumps), is_owner=True)

    def map(self, function, items, *others):
        return [self.run(function, *given) for given in zip(items, *others, strict=True)]

    def run(self, function, *args, **kwargs):
        function, args, kwargs = self.keep((function, args, kwargs))
        return self.keep(function(*args, **kwargs))


@pytest.fixture
def divided(monkeypatch):
    """Call it, and every later build and dedupe of the test is divided, and has all its arrays mapped."""

    def begin():
        monkeypatch.setattr(workers, "Bounded", Divided)
        monkeypatch.setattr(parcels, "_LEAST_BYTES", 1)

    return begin
