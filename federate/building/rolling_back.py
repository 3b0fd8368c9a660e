"""Makes the previous build current again, with all that was decided and pushed since."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path

import duckdb

from federate.errors import ConflictError, DataError, FederateError
from federate.ledger import changes, history, pushes, rollbacks
from federate.ledger.ledger import Head, Transaction, head_of, next_version
from federate.ledger.models import installing, label_of
from federate.ledger.renaming import rename
from federate.ledger.retiring import Retired
from federate.lift.pushed import Push, followed
from federate.match.index import model_file
from federate.snapshot.builds import MANIFEST, Builds, began_at, sizes_in
from federate.snapshot.manifest import Manifest
from federate.snapshot.snapshot import Snapshot
from federate.snapshot.tables import Patch
from federate.steward.draft import Draft, NeedsBuildError
from federate.steward.pushing import apply_pushes, as_seen_by
from federate.steward.recalling import recall
from federate.steward.reclosing import reclose
from federate.steward.reissued import apply_answers, take_back_holds
from federate.steward.rulings import apply_decisions


@dataclass(frozen=True)
class RolledBack:
    built_at: str  # when the build began that is current again
    changes: int  # in the change feed
    warnings: list[str]


def roll_back(folder: Path, progress: Callable[[str], None]) -> RolledBack:
    builds = Builds(folder)
    _way_back(builds)  # before the lock, which would create .federate/
    with builds.locked(lambda: progress("Waiting for a build")):
        file, bad = _way_back(builds), builds.manifest()
        retired, snapshot, models = _open(file, builds.folder_of(file.parent.name))
        with installing(folder, models), builds.ledger.writing() as transaction:
            done = _reinstate(transaction, retired, snapshot)
            # If both came from the same inputs, as after --retrain, those are not at fault.
            if bad and bad.intake != snapshot.manifest.intake:
                rollbacks.note(transaction, bad.intake)
        for name in set(retired.trained) - models.keys():
            (folder / label_of(name)).unlink(missing_ok=True)
        file.unlink()
        builds.prune()
        return done


def _way_back(builds: Builds) -> Path:
    if not (file := builds.way_back()):
        raise ConflictError(
            "There is no earlier build to return to. Only the one before the last publication is kept, "
            "and none after a rollback or an erasure. Restore the sources, and run `federate build`."
        )
    return file


def _open(file: Path, build: Path) -> tuple[Retired, Snapshot, dict[str, bytes]]:
    """The previous build as users last saw it, and its models."""
    try:
        retired, manifest = Retired.load(file), Manifest.load(build / MANIFEST)
        if manifest and manifest.files.items() <= sizes_in(build).items():
            patch = Patch.loads(text for *_, text in sorted(map(tuple, retired.rows["patches"])))
            snapshot = Snapshot.of_build(build, manifest, None).after(Head(retired.version), patch)
            models = {
                name: model_file(build, at).read_bytes()
                for at, name in enumerate(snapshot.build.project.config.linkmaps)
                if name in manifest.models
            }
            return retired, snapshot, models
    except (OSError, ValueError, TypeError, duckdb.Error):
        pass
    raise DataError("The previous build is damaged, or from another version, so the current one stays.")


def _reinstate(transaction: Transaction, retired: Retired, snapshot: Snapshot) -> RolledBack:
    ledger, sources, bad = snapshot.build.ledger.folder, snapshot.sources, str(head_of(transaction).build)
    history.read_files(ledger, snapshot.build.folder.name, sources, {})  # the next build will need them
    renames = {new: old for old, new in retired.renames.items()}
    rename(transaction, snapshot.manifest.base, renames)
    published = [history.read_files(ledger, bad, sources, renames), history.read_notes(transaction, sources)]
    pushed = pushes.stored(transaction)

    take_back_holds(transaction, snapshot.policy, str(retired.build))
    retired.put_back(transaction)
    draft = Draft(snapshot, next_version(transaction))
    warnings = list(_push_again(draft, transaction, pushed))
    past = apply_answers(draft, transaction, retired.version)
    apply_decisions(draft, transaction, retired.version)
    reclose(draft, past)
    events = recall(draft, published)
    draft.store(transaction)
    changes.add(transaction, events, "rollback")
    return RolledBack(began_at(snapshot.build.folder), len(events), warnings)


def _push_again(draft: Draft, transaction: Transaction, pushed: Mapping[str, list[Push]]) -> Iterator[str]:
    """The ledger has the pushes as of the previous build again. Those of `pushed` that differ came later."""
    manifest, standing = draft.before.manifest, pushes.stored(transaction)
    for name, rows in pushed.items():
        known = {push.key: push._replace(seen=None) for push in standing.get(name, ())}
        if name in manifest.keyed:
            rows = [followed(push, manifest.headers[name]) for push in rows]
        late = [push for push in rows if push._replace(seen=None) != known.get(push.key)]
        waiting = len(late)
        if late and name in manifest.keyed:
            late = as_seen_by(draft.before, name, late)
            waiting = _apply(draft, name, late) if manifest.keyed[name].reads_rows_alone else waiting
        pushes.store(transaction, draft.version, name, late)
        if waiting:
            yield f"{waiting:,} key(s) that were pushed to '{name}' are kept, but count only after a build."


def _apply(draft: Draft, name: str, rows: Sequence[Push]) -> int:
    """Gives the number of those that the build cannot take, which must not stand in the way of the rest."""
    state = draft.tables, deepcopy(draft.patch), set(draft.unsettled)
    try:
        apply_pushes(draft, name, rows)
    except (NeedsBuildError, FederateError):
        draft.tables, draft.patch, draft.unsettled = state
        half = len(rows) // 2
        return _apply(draft, name, rows[:half]) + _apply(draft, name, rows[half:]) if half else 1
    return 0
