"""Sets a source up to be lifted again as the current build lifted it."""

from federate.config.project import Project
from federate.errors import DataError
from federate.fingerprint import source_fingerprint
from federate.ledger import pushes
from federate.lift.keyed_hash import KeyedHash
from federate.lift.lifting import Lifter
from federate.lift.origins import AsBuilt
from federate.match.values import matched_in, sides_of
from federate.snapshot.builds import Builds


def as_built(project: Project, source: str) -> AsBuilt:
    builds = Builds(project.folder)
    if not (manifest := builds.manifest()):
        raise DataError("There is no build. Run `federate build`.")
    lifter = Lifter(project, source, KeyedHash(project, manifest.key_check))
    config = Project.from_rules(project.folder, manifest.rules).config
    sides = {name: sides_of(config, name, one, manifest.hierarchy) for name, one in config.linkmaps.items()}
    with builds.ledger.reading() as transaction:
        pushed = pushes.stored(transaction).get(source, [])
    is_unchanged = manifest.stamps.get(source) == source_fingerprint(project, source)
    return AsBuilt(lifter, matched_in(config, sides), pushed, is_unchanged)
