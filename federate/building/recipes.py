"""A recipe is a digest of all that a step's result depends on. While it stays, so does the result."""

from collections.abc import Sequence

from federate.base.digests import digest_of, engine
from federate.building.order import Job
from federate.cleaning.catalogue import is_users_own
from federate.lift.lifting import Lifter
from federate.lift.pushed import Push
from federate.snapshot.fingerprint import folder_fingerprint, source_fingerprint
from federate.sparql import algebra as a

_UNREPEATABLE = {"NOW", "RAND", "UUID", "STRUUID"}


def lift_recipe(job: Job, lifter: Lifter, pushes: Sequence[Push]) -> str | None:
    """None if the source may give something else while no file changes."""
    calls = {call.name for rule in lifter.rules for call in a.walk(rule.select, a.Call)}
    if not lifter.source.path or calls & _UNREPEATABLE or any(map(is_users_own, calls)):
        return None
    matched = job.matched
    return digest_of(
        engine(),
        source_fingerprint(job.project, lifter.name),
        [sorted(part, key=str) for part in (matched.classes, matched.properties)],
        (matched.max_group, matched.names),
        lifter.uses_key and job.keyed_hash.check,
        lifter.source.is_screened and folder_fingerprint(job.project, "ontologies"),
        [(push.key, push.rows) for push in pushes],
        lifter.erased.fingerprint,
    )


def link_recipe(job: Job, name: str, model: bytes | None) -> str:
    """Of all but the records' values."""
    config = job.config
    sources = [(source, settings.unique) for source, settings in config.sources.items()]
    return digest_of(
        engine(), config.linkmaps[name].model_dump_json(), config.max_group, sources, job.sides[name], model
    )
