"""The garbage collector's setting for federate's own processes."""

import gc


def relax_collector() -> None:
    """Patches are many small tuples without cycles, which the default setting scans again and again."""
    gc.set_threshold(50_000)
