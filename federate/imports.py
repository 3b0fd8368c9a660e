"""What federate's own processes leave unimported."""

import sys


class _WithoutPandas:
    def find_spec(self, name: str, path: object = None, target: object = None) -> None:
        if name == "pandas":
            raise ModuleNotFoundError(name, name=name)


def skip_pandas() -> None:
    """Where pandas is installed, Arrow imports it only to check types, which takes a quarter of a second."""
    sys.meta_path.insert(0, _WithoutPandas())
