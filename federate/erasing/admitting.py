"""Lets in whoever a source has given an erased person's key to. In all other sources it stays barred."""

from collections.abc import Iterator, Sequence
from itertools import compress

from federate.building.order import Order
from federate.building.running import build
from federate.config.project import Project
from federate.erasing.readings import Reading, read
from federate.errors import ConfigError, ConflictError, NotFoundError
from federate.ledger import erasures
from federate.ledger.marks import add_admissions, marks_in
from federate.lift.marks import Marks, key_text
from federate.snapshot.builds import Builds
from federate.snapshot.manifest import Account
from federate.snapshot.snapshot import Snapshot


def admit(snapshot: Snapshot, source: str, names: Sequence[str], author: str, order: Order) -> Account:
    """`names` are keys or IRIs. It is recorded first, so if the build fails, the next one has them."""
    if not names:
        raise ConfigError("No one was named.")
    project = Project.load(snapshot.build.project.folder)
    builds = Builds(project.folder)
    order.progress(f"Looking in {source}")
    with project.secrets.hidden_in_errors():
        reading = read(project, source, Marks())[0]
    with builds.locked(lambda: order.progress("Waiting for a build")):
        if erasures.is_pending(builds.ledger):
            raise ConflictError("An erasure is not finished. Run `federate build` first.")
        with builds.ledger.writing() as transaction:
            marks = marks_in(transaction)
            texts = [text for name in names for text in _barred(marks, reading, name, snapshot.expand(name))]
            entry = erasures.note_admission(transaction, author, len(set(names)))
            add_admissions(transaction, source, texts, entry)
    return build(project, order)


def _barred(marks: Marks, reading: Reading, name: str, iri: str) -> Iterator[str]:
    """The marked texts that keep the holder of a key, or of an IRI, out of this source."""
    source = reading.source

    def people_among(iris: set[str]) -> list[str]:
        listed = sorted(iris)
        return list(compress(listed, marks.find(listed, "person", source=source)[0]))

    def marked_keys(keys: set[str]) -> list[str]:
        texts = [key_text(source, key) for key in keys]
        return list(compress(texts, marks.find(texts, "key")[0]))

    people = people_among({one.subject for one in reading.mentioning([iri])} & {iri})
    if people:
        keys = marked_keys(reading.keys_of(reading.rows_about(people)))
    else:
        keys = marked_keys({name})
        # Someone else's row may describe an erased person too, as a spouse.
        if marks.find([key_text("", name)], "key")[0].any():
            people = people_among({one.subject for one in reading.in_rows(reading.rows_with([name]))})
    if people[1:]:
        raise ConflictError(
            f"The rows with the key '{name}' describe several erased IRIs: <{'>, <'.join(people)}>. "
            "No one was admitted. Name those that are someone else's now."
        )
    if not (people or keys):
        raise NotFoundError(
            f"No erasure keeps a key or a record '{name}' out of '{source}'. No one was admitted."
        )
    yield from (*people, *keys)
