"""Opens the transaction of each write, over the latest state."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass

from federate.base.arrays import NO_IDS
from federate.base.records import record_ids
from federate.errors import ConfigError, DataError, NotFoundError
from federate.ledger import changes, pushes
from federate.ledger.ledger import Transaction, next_version
from federate.lift.lifted import Lifted
from federate.lift.pushed import Push
from federate.query.quarantine import Quarantined, quarantined
from federate.query.rules import Rules
from federate.snapshot.snapshot import Snapshot
from federate.steward.barring import refuse_pushes
from federate.steward.deciding import Desk
from federate.steward.draft import Draft, NeedsBuildError
from federate.steward.effects import Effect, effect_of
from federate.steward.pushing import apply_pushes, as_seen_by
from federate.steward.reclosing import Reclosed, reclose

Latest = Callable[[], Snapshot]


@dataclass(frozen=True)
class Problem:
    key: str
    reason: str
    rejected: bool  # the row gave no statement at all


@dataclass(frozen=True)
class Pushed:
    keys: int
    problems: list[Problem]
    effect: Effect
    rebuilt: bool  # a whole build was needed, and `effect` then has only the entities as they are
    quarantined: list[Quarantined]  # of the records that the rows bear on


@contextmanager
def desk(latest: Latest, author: str, preview: bool) -> Iterator[Desk]:
    with _drafting(latest) as (transaction, draft):
        yield Desk(transaction, draft, author)
        if preview:
            transaction.rollback()


def push(latest: Latest, source: str, given: Sequence[Push], rebuild: Callable[[], None]) -> Pushed:
    with suppress(NeedsBuildError), _drafting(latest) as (transaction, draft):
        if source not in draft.before.manifest.keyed:
            raise ConfigError(f"A new build has taken away the key of '{source}'.")
        rows = as_seen_by(draft.before, source, given)
        if draft.before.lineage.kept(Rules).lifter(source).uses_key:
            draft.build.ledger.restrict()
        refuse_pushes(transaction, draft.before.lineage.kept(Rules).lifter(source), rows)
        _refuse_unknown_keys(transaction, source, rows)
        try:
            lifted, records = apply_pushes(draft, source, rows)
        except DataError as error:
            raise ConfigError(f"These rows cannot be taken: {error}") from None
        reclosed = reclose(draft)
        pushes.store(transaction, draft.version, source, rows)
        changes.add(transaction, reclosed.events, "rows")
        draft.store(transaction)
        effect, withheld = (
            effect_of(draft, reclosed, records),
            quarantined(draft.before, records, True, draft.tables),
        )
        return Pushed(len(rows), _problems(rows, lifted), effect, False, withheld)

    rebuild()
    draft = Draft(latest(), 0)
    lifted = draft.before.lineage.kept(Rules).lifter(source).lift_pushed(rows, "")
    nodes = draft.before.dictionary.find_all(lifted.nodes)
    records = set(record_ids(draft.before.sources.index(source), nodes[nodes >= 0]).tolist())
    effect, withheld = (
        effect_of(draft, Reclosed(NO_IDS, []), records),
        quarantined(draft.before, records, True),
    )
    return Pushed(len(rows), _problems(rows, lifted), effect, True, withheld)


@contextmanager
def _drafting(latest: Latest) -> Iterator[tuple[Transaction, Draft]]:
    # The first call may have to build, which writes too.
    with latest().build.ledger.writing() as transaction:
        yield transaction, Draft(latest(), next_version(transaction))


def _refuse_unknown_keys(transaction: Transaction, source: str, rows: Sequence[Push]) -> None:
    for row in rows:
        if not (row.rows or (row.seen and row.seen.value) or pushes.has(transaction, source, row.key)):
            raise NotFoundError(
                f"Source '{source}' has no row with the key '{row.key}'. Nothing was removed."
            )


def _problems(rows: Sequence[Push], lifted: Lifted) -> list[Problem]:
    keys = [push.key for push in rows for _ in push.rows]
    return [
        Problem(keys[one["line"] - 1], one["reason"], one["rejected"]) for one in lifted.problems.to_pylist()
    ]
