"""Finds what is held about some people, in the build, the ledger and the sources. It changes nothing."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from itertools import compress

from federate.config.project import Project
from federate.erasing import verdicts
from federate.erasing.gathering import from_build, from_reading
from federate.erasing.holdings import Holdings
from federate.erasing.marking import marks_for, names_of, telling_texts
from federate.erasing.places import backups_of, linksets_naming
from federate.erasing.pushed_rows import pushed_about
from federate.erasing.readings import Reading, read
from federate.erasing.scope import Scope, named, refuse_vocabulary, widen
from federate.errors import ConfigError, FederateError
from federate.ledger import pushes
from federate.ledger.ledger import Head
from federate.ledger.marks import load_marks
from federate.lift.marks import Mark
from federate.snapshot.snapshot import Snapshot


@dataclass(frozen=True)
class Survey:
    names: Sequence[str]  # as they were given
    held: Holdings
    marks: list[Mark]
    head: Head  # of the state that it saw
    scope: Scope = field(default_factory=Scope)
    telling: Collection[str] = ()  # a note that has one of these texts is about them
    unsearched: Sequence[str] = ()  # the sources whose pushed rows no mapping reads


def survey(snapshot: Snapshot, names: Sequence[str], progress: Callable[[str], None]) -> Survey:
    if not names:
        raise ConfigError("No one was named.")
    project, held = Project.load(snapshot.build.project.folder), Holdings()
    erased = load_marks(project.folder)
    [is_erased] = erased.find(list(map(snapshot.expand, names)), "person")
    if is_erased.all():
        return Survey(names, held, [], snapshot.head)
    scope = named(snapshot, compress(names, ~is_erased))
    readings: list[Reading] = []
    for source in project.config.sources:
        progress(f"Looking in {source}")
        try:
            with project.secrets.hidden_in_errors():
                readings += read(project, source, erased)
        except FederateError as error:
            held.unread[source] = str(error)
    refuse_vocabulary(scope, readings)
    widen(scope, snapshot, readings)

    from_build(held, scope, snapshot)
    for own, reading in zip([None, *readings], readings, strict=False):
        from_reading(held, scope, reading)
        if own and reading.pushes:
            held.pushed.extend(pushed_about(scope, snapshot, own, reading))
    held.put_in_order()
    known = names_of(scope, snapshot)
    telling = known | telling_texts(held, scope, snapshot, readings)
    with snapshot.build.ledger.reading() as transaction:
        verdicts.gather(transaction, held, known, telling)
        idle = pushes.stored(transaction).keys() - {one.source for one in readings if one.pushes}
    held.warnings.extend(
        f"Source '{name}' is gone or has no `key`, so its pushed rows cannot be searched. "
        "With --accept, all of them are deleted."
        for name in sorted(idle - held.unread.keys())
    )
    held.linksets.extend(linksets_naming(project, known))
    held.backups.extend(backups_of(project.folder))
    marks = list(marks_for(held, scope, snapshot, readings))
    return Survey(names, held, marks, snapshot.head, scope, telling, sorted(idle))
