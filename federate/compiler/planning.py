"""Which steps of a group may be joined early, and in any order."""

from collections.abc import Iterator

from federate.compiler.expressions import is_volatile
from federate.sparql import algebra as a

SEQUENTIAL = (a.Optional, a.Minus, a.Bind, a.Split)


def conjuncts(filters: tuple[a.Expression, ...]) -> Iterator[a.Expression]:
    for test in filters:
        if isinstance(test, a.Call) and test.name == "&&":
            yield from conjuncts(test.args)
        else:
            yield test


def stages(steps: list[a.Step]) -> list[list[a.Step]]:
    """Runs of steps that can be joined in any order, and runs of steps that cannot, by turns.

    A triple joins the first run when no step between them could tell.
    """
    runs: list[list[a.Step]] = [[]]
    settled: set[a.Var] = set()
    sensitive: set[a.Var] = set()
    for step in steps:
        sequential = isinstance(step, SEQUENTIAL)
        if sequential:
            # A random value is drawn once for each solution so far, so nothing may move ahead of it.
            sensitive |= a.mentioned(tuple(steps)) if is_volatile(step) else a.mentioned(step) - settled
        if (
            isinstance(step, a.Triple)
            and not a.mentioned(step) & sensitive
            and (len(runs) == 1 or _joins(step, settled))
        ):
            runs[0].append(step)
            settled |= a.mentioned(step)
        elif sequential == (len(runs) % 2 == 0):
            runs[-1].append(step)
        else:
            runs.append([step])
    return runs


def _joins(step: a.Triple, settled: set[a.Var]) -> bool:
    return bool(a.mentioned(step) & settled)
