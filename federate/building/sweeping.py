"""Once the build without them is current: deletes every older file, and the ledger's free pages."""

import secrets
import shutil
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path

from federate.base.disk import sync
from federate.errors import DataError
from federate.ledger import erasures
from federate.ledger.ledger import HISTORY
from federate.ledger.models import label_of
from federate.snapshot.builds import Builds


def sweep(builds: Builds, models: Collection[str]) -> None:
    """`models` are the LinkMaps whose models the build has been through. Only then is the erasure over."""
    ledger, federation = builds.ledger, builds.folder.parent
    current, kept = ledger.head().build, {federation / label_of(name) for name in models}
    # A build that a server has open goes too, since its next request opens the new one.
    for folder in (builds.folder / "builds", ledger.folder / HISTORY):
        _delete(path for path in folder.iterdir() if path.name != current)
    _delete(set((ledger.folder / "models").glob("*")) - kept)
    delete_dedupe_jobs(builds)
    with ledger.writing() as transaction:
        transaction.commit()
        transaction.execute("VACUUM")
    with ledger.writing() as transaction:
        erasures.finish(transaction)


def delete_dedupe_jobs(builds: Builds) -> None:
    """No one can tell whom an uploaded file describes."""
    _delete(path for path in (builds.folder / "dedupe").glob("*") if path.is_dir())


def _delete(paths: Iterable[Path]) -> None:
    try:
        for path in list(paths):
            with suppress(FileNotFoundError):
                if path.is_dir():
                    # Under another name, no process can add a file to it meanwhile.
                    shutil.rmtree(path.rename(path.with_name(f".erased-{secrets.token_hex(4)}")))
                else:
                    path.unlink()
            sync(path.parent)
    except OSError as error:
        raise DataError(f"Cannot delete {error.filename}: {error.strerror}.") from None
