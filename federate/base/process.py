"""Settings for federate's own processes, which would be wrong to impose on a user's."""

import atexit
import gc
import sys


class _WithoutPandas:
    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        if name == "pandas":
            raise ModuleNotFoundError(name, name=name)


def skip_pandas() -> None:
    """Where pandas is installed, Arrow imports it only to check types, which takes a quarter of a second."""
    sys.meta_path.insert(0, _WithoutPandas())


def hasten_exit() -> None:
    """Python's last collection would scan every library's objects, for a tenth of a short command's time."""
    atexit.register(gc.freeze)


def relax_collector() -> None:
    """Patches are many small tuples without cycles, which the default setting scans again and again."""
    gc.set_threshold(50_000)
