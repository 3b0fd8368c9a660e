"""A build's models: taken from the ledger, or trained and then handed to it."""

from pathlib import Path

from federate.errors import DamagedError, DataError, FederateError, NewerFormatError
from federate.ledger.models import label_of
from federate.match.index import index_file, model_file
from federate.resolve.learned import Learning
from federate.resolve.linkmaps import Matches
from federate.resolve.trained import Trained

__all__ = ["Learning", "run_learned"]


def read_model(name: str, stored: bytes) -> Trained:
    try:
        return Trained.loads(stored)
    except NewerFormatError as error:
        raise NewerFormatError(label_of(name), error.format) from None
    except DataError as error:
        problem = f"{label_of(name)}: {str(error).removesuffix('.')}"
        raise DamagedError(problem, ", or run `federate build --retrain`") from None


def run_learned(
    learning: Learning, name: str, stored: bytes | None, folder: Path, position: int
) -> tuple[Matches, bytes | None]:
    """Also gives the model's file, if it is new."""
    last = None if stored is None else read_model(name, stored)
    try:
        matches, trained = learning.run(name, last, index_file(folder, position))
    except FederateError as error:
        error.args = (f"LinkMap '{name}': {error}",)
        raise
    new = trained.dumps() if trained and trained is not last else None
    if trained and (content := new or stored):
        try:
            model_file(folder, position).write_bytes(content)
        except OSError as error:
            raise DataError(f"Cannot write the model of '{name}'. Is the disk full? {error}") from None
    return matches, new
