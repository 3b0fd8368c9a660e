"""What a restore must not undo, and what else it would."""

import filecmp
import shutil
from pathlib import Path

from federate.backup.making import files_of
from federate.backup.tables import continue_ids, count_lacking, tables_of
from federate.errors import DamagedError, DataError, NewerFormatError
from federate.ledger import backups
from federate.ledger.erasures import carry_erasures
from federate.ledger.ledger import HISTORY, Ledger, Transaction, head_of
from federate.lift.keyed_hash import KEY_FILE, read_key
from federate.resolve.trained import Trained

# These follow from the other tables and the sources, or are carried over.
_NEVER_LOST = {"head", "patches", "members", "names", "pairs", "settled", "changed", "proposed"}
_NEVER_LOST |= {"tokens", "revoked", "rollbacks", "erased", "erasures", "erasure_key"}
_REWRITTEN_BY_BUILDS = {"version", "seen"}


def writes_lost(present: Transaction, restored: Transaction) -> dict[str, int]:
    """By table, the rows that are new or changed since the backup."""
    counts = {
        table: count_lacking(present, restored, table, _REWRITTEN_BY_BUILDS)
        for table in tables_of(present)
        if table not in _NEVER_LOST
    }
    return {table: count for table, count in counts.items() if count}


def files_lost(present: Ledger, restored: Ledger) -> list[str]:
    """Those that the backup has with another content, such as a model that was trained again."""
    ours, theirs = _lasting_files(present), _lasting_files(restored)
    shared = sorted(ours.keys() & theirs.keys())
    return [name for name in shared if not filecmp.cmp(ours[name], theirs[name], shallow=False)]


def carry_files(present: Ledger, restored: Ledger) -> None:
    """A key or a model from after the backup. Without it, the restore's build would make another."""
    for name, file in _lasting_files(present).items():
        if not ((copy := restored.folder / name).exists() or _is_damaged_model(name, file)):
            if name == Path(KEY_FILE).name:
                _refuse_damaged_key(file)
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(file, copy)


def key_maps_lost(present: Transaction, restored: Transaction) -> list[str]:
    """A warning, if the backup knows the records by their old keys."""
    count = count_lacking(present, restored, "key_maps", set())
    return [
        f"{count:,} key map(s) were applied since the backup, whose decisions name the old keys. If the "
        "sources have the new ones, apply the maps again with `federate rekey`, oldest first."
    ] * bool(count)


def carry_over(present: Transaction, restored: Transaction) -> None:
    """Access, erasures and the hold after a rollback stay, and ids and versions only ever rise."""
    restored.executemany("INSERT OR IGNORE INTO revoked VALUES (?)", present.execute("SELECT * FROM revoked"))
    restored.executemany(
        "INSERT OR REPLACE INTO tokens VALUES (?, ?, ?, ?)", present.execute("SELECT * FROM tokens")
    )
    restored.execute("DELETE FROM tokens WHERE digest IN (SELECT digest FROM revoked)")
    restored.executemany(
        "INSERT OR IGNORE INTO rollbacks VALUES (?, ?)", present.execute("SELECT * FROM rollbacks")
    )
    restored.execute("UPDATE head SET version = max(version, ?)", [head_of(present).version])
    carry_erasures(present, restored)
    continue_ids(present, restored)


def _lasting_files(ledger: Ledger) -> dict[str, Path]:
    rewritten = f"{HISTORY}/", Path(backups.FILE).name
    return {name: file for name, file in files_of(ledger).items() if not name.startswith(rewritten)}


def _refuse_damaged_key(file: Path) -> None:
    """Unlike a model it cannot be made again, so only the user may give it up."""
    try:
        read_key(file)
    except DamagedError:
        raise DataError(
            f"{KEY_FILE} is damaged, and this backup is from before it. Nothing was changed. Restore a later "
            "backup, or delete the key to accept new IRIs from federate:keyedHash."
        ) from None


def _is_damaged_model(name: str, file: Path) -> bool:
    """It would fail the restore, which is the way out of damage."""
    try:
        if name.startswith("models/"):
            Trained.loads(file.read_bytes())
    except DataError as error:
        return not isinstance(error, NewerFormatError)
    return False
