"""The learned LinkMaps' models, one file each."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from urllib.parse import quote

from federate.base.disk import private_folder, replacing, sync
from federate.errors import DataError
from federate.ledger.ledger import FOLDER


def label_of(linkmap: str) -> str:
    return f"{FOLDER}/models/{quote(linkmap, safe='')}.json"


def read_models(federation: Path, linkmaps: Iterable[str]) -> dict[str, bytes]:
    files = {name: federation / label_of(name) for name in linkmaps}
    with _translated_errors():
        return {name: file.read_bytes() for name, file in files.items() if file.exists()}


@contextmanager
def installing(federation: Path, models: Mapping[str, bytes]) -> Iterator[None]:
    """They are on disk before the block, and take the place of the old ones only if it succeeds."""
    with _translated_errors(), ExitStack() as drafts:
        for name, content in models.items():
            file = federation / label_of(name)
            private_folder(federation / FOLDER)
            file.parent.mkdir(exist_ok=True)
            drafts.callback(sync, file.parent)
            draft = drafts.enter_context(replacing(file))
            draft.write_bytes(content)
            sync(draft)
        pending = drafts.pop_all()
    with pending:
        yield


@contextmanager
def _translated_errors() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise DataError(
            f"Cannot use {FOLDER}/models/: {error.strerror}. Check its permissions and the disk's space."
        ) from None
