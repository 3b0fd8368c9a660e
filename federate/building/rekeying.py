"""Carries the ledger over from old keys to new ones, inside the transaction of a build."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from federate.base.former_holders import former_name
from federate.base.records import record_name
from federate.building.erased_keys import follow_key_map
from federate.building.key_maps import KeyMap, Line, as_iris, minted
from federate.building.order import Job
from federate.building.watching import Watch
from federate.errors import DataError
from federate.ledger import pushes, reissues
from federate.ledger.excerpt import Excerpt, Name, Past, Record
from federate.ledger.ledger import Transaction, head_of, now
from federate.ledger.lifters import lifter_of
from federate.ledger.reissues import Reissue
from federate.ledger.renaming import move_records
from federate.ledger.traits import Traits, read_traits, traits_file
from federate.lift.corpus import Corpus


class Rekeying:
    """Making one moves everything. `check` then holds it against the data."""

    def __init__(self, job: Job, transaction: Transaction, past: Past, keys: KeyMap) -> None:
        self._transaction, self._policy, self._keys, self.source = transaction, past.policy, keys, keys.source
        last, source = job.last, keys.source
        self._lifter = lifter_of(
            job.project, source, job.keyed_hash, last.conventions.get(source, ()) if last else ()
        )
        is_table = source in last.headers if last else bool(self._lifter.rules)
        self._iris, every = as_iris(keys, self._lifter, is_table, job.config, past)
        self.new_of = {line.old: line.new for line in self._iris.lines}
        self._refuse_repeat()
        are_row_keys = bool(self._lifter.key) and self._iris.column == self._lifter.key
        self._erased = follow_key_map(transaction, past, keys, every, are_row_keys)

        build = str(head_of(transaction).build)
        self._folder, self._last_began = job.project.folder, int(build)  # a build is named after its time
        traits, held = read_traits(traits_file(job.builds.ledger.folder, build, source)), self._held()
        further = [name for one in held.values() for name in (one.former, one.entity) if name]
        excerpt = self._excerpt = Excerpt(past, [*self.new_of, *self.new_of.values(), *further])
        self._present = {iri for its, iri in excerpt.members if its == source}
        self._is_built = self._looks_built(traits, held)
        # By old IRI, where a build has already set its holder aside.
        self._aside = {
            old: held[old]
            for old, new in self.new_of.items()
            if self._is_built and old in held and new in self._present
        }
        # The holds also tell when the new keys came. What was written since is about those already.
        self._arrival = min(self._aside.values(), default=None)
        self._move_pushes()
        self._move_decisions(held)
        self._move_entities()
        self.vacated = excerpt.save(transaction)

        moved = {
            old: new for old, new in self.new_of.items() if not (self._is_built and old in self._present)
        }
        targets = traits.keys_of(moved.values())
        rest = traits.without(np.concatenate([traits.keys_of(moved), targets]))
        self.traits = rest.plus(replace(traits.of(moved), keys=targets))

    def check(self, corpus: Corpus, watch: Watch) -> None:
        """A map that is upside down, or ahead of the data, would give people each other's identities."""
        news, label = list(self.new_of.values()), self._keys.label
        subjects = corpus.subjects[self._policy.sources.index(self.source)]
        is_there = np.isin(corpus.dictionary.find_all(news), subjects)
        self._absent = [line for line, there in zip(self._iris.lines, is_there, strict=True) if not there]
        remedy = "Nothing was moved. Put the renumbered data in place first, and check which column is which."
        if not is_there.any():
            raise DataError(f"{label}: '{self.source}' has none of the new keys. {remedy}")
        unlike, alike = watch.strangers(news)
        if unlike > alike:
            raise DataError(
                f"{label}: {unlike:,} of the new keys have none of the values that their old keys had. "
                + remedy
            )

    def warnings(self, linksets: pa.Table) -> Iterator[str]:
        label, used = self._keys.label, {line.number for line in self._iris.lines} | self._erased
        yield f"{label} carried {len(self.new_of):,} record(s) of '{self.source}' over to new keys."
        if self._erased:
            yield f"{label}: {len(self._erased):,} line(s) are of erased people, who stay out."
        unknown = [line for line in self._keys.lines if line.number not in used and line.old != line.new]
        for lines, problem in (
            (unknown, "old key was no record's"),
            (self._absent, "new key is no record's"),
        ):
            if lines:
                yield f"{label}: on {len(lines):,} line(s), such as line {lines[0].number}, the {problem}."
        yield from self._stale(linksets, self.new_of)

    def reasons(self, linksets: pa.Table) -> Iterator[str]:
        """To hold the build: rows from before the map, whose keys now mean other people."""
        files = linksets["file"].unique().to_pylist()
        unedited = [file for file in files if (self._folder / file).stat().st_mtime_ns < self._last_began]
        rows = linksets.filter(pc.is_in(linksets["file"], pa.array(unedited, linksets["file"].type)))
        return self._stale(rows, () if self._is_built else self.new_of.keys() & self.new_of.values())

    def _stale(self, linksets: pa.Table, iris: Iterable[str]) -> Iterator[str]:
        olds = pa.array([name for old in iris for name in (old, self._name(old))], linksets["a"].type)
        stale = linksets.filter(pc.or_(pc.is_in(linksets["a"], olds), pc.is_in(linksets["b"], olds)))
        for file in sorted(stale["file"].unique().to_pylist()):
            lines = stale.filter(pc.field("file") == file)["line"].to_pylist()
            place = f", the first on line {lines[0]}" * bool(lines[0])
            yield f"{file}: {len(lines):,} pair(s) name an old key's IRI{place}. Give them the new ones."

    def _name(self, iri: str) -> str:
        return record_name(self._policy.base, self.source, iri)

    def _refuse_repeat(self) -> None:
        given = [self._iris.digest]
        for (time,) in self._transaction.execute("SELECT time FROM key_maps WHERE digest = ?", given):
            if not self._keys.again:
                raise DataError(
                    f"{self._keys.label} was applied at {time}, so nothing was moved. "
                    "If the keys have really moved that way once more, give --again."
                )
        self._transaction.execute(
            "INSERT OR REPLACE INTO key_maps SELECT ?, ?, build FROM head", [*given, now()]
        )

    def _held(self) -> dict[str, Reissue]:
        """By IRI, the latest reissue of each of the source's records."""
        position = self._policy.sources.index(self.source)
        named = ((self._policy.named(one.record), one) for one in reissues.in_force(self._transaction))
        return {iri: one for (source, iri), one in named if source == position}

    def _looks_built(self, traits: Traits, held: dict[str, Reissue]) -> bool:
        """Whether the last build had the new keys already. Also drops the holds that have another cause."""
        present, suspects = self._present, [old for old in self.new_of if old in held]
        then = Traits.of_rows([held[old].traits for old in suspects])
        is_unrelated = then.likeness(traits.of([self.new_of[old] for old in suspects])).equal == 0
        unrelated = {old for old, is_so in zip(suspects, is_unrelated, strict=True) if is_so}
        related = set(suspects) - unrelated
        built = sum(
            new in present and (old not in present or old in related) for old, new in self.new_of.items()
        )
        for old in unrelated - set(self.new_of.values()):
            del held[old]
        return built > sum(old in present and new not in present for old, new in self.new_of.items())

    def _move_pushes(self) -> None:
        """Rows that were pushed after the new keys were built are about those already."""
        transaction, key = self._transaction, self._lifter.key
        if not (key and (stored := pushes.stored(transaction).get(self.source))):
            return
        if self._iris.column != key:
            own = minted(
                self._lifter, key, [Line(at, push.key, f"{push.key}0") for at, push in enumerate(stored)]
            )
            for line in (line for line in own if line.old in self.new_of and not self._is_built):
                raise DataError(
                    f"{self._keys.label}: the pushed row '{stored[line.number].key}' needs its new key, "
                    f"so give the values of '{key}', and not IRIs."
                )
            return
        waiting = {line.number for line in self._iris.lines if line.new not in self._present}
        new_of = {
            old: new for number, old, new in self._keys.lines if not self._is_built or number in waiting
        }
        displaced, moved = set(new_of.values()), []
        for push in (push for push in stored if push.key in new_of):
            new = new_of[push.key]
            rows = [
                {k: new if k.casefold() == key.casefold() else v for k, v in r.items()} for r in push.rows
            ]
            # The digest covers the key, so this build takes it anew.
            moved.append(
                push._replace(key=new, rows=rows, seen=push.seen and push.seen._replace(key_check=""))
            )
        pushes.clear(transaction, self.source)
        kept = [push for push in stored if push.key not in new_of and push.key not in displaced]
        pushes.store(transaction, head_of(transaction).version, self.source, [*kept, *moved])

    def _move_decisions(self, held: dict[str, Reissue]) -> None:
        source, names, namers = self.source, dict[str, str](), dict[Record, Record]()
        formers = dict[str, str]()
        shared = {iri for its, iri in self._excerpt.members if its != source}
        for number, old, new in self._iris.lines:
            if not self._is_built and new not in self.new_of:
                if new in self._present:
                    raise DataError(
                        f"{self._keys.label}, line {number}: <{new}> is another record, which the map "
                        "does not move. Add a line for it, or use `federate link` if the two are one."
                    )
                # Whoever had the new key long ago must not pass their decisions on.
                names[self._name(new)] = former_name(self._name(new), 0)
                namers[source, new] = source, names[self._name(new)]
            if aside := self._aside.get(old):
                formers |= {aside.former: self._name(new), f"{aside.former}/iri": new}
                namers[source, aside.former] = source, new
            else:
                names |= ({} if old in shared else {old: new}) | {self._name(old): self._name(new)}
                namers[source, old] = source, new
        ended = [*self._aside.values(), *(held[new] for new in self.new_of.values() if new in held)]
        query = "UPDATE reissues SET lifted = 'rekeyed' WHERE id = ?"
        self._transaction.executemany(query, [(one.id,) for one in ended if self._is_built])
        move_records(self._transaction, names, self._arrival)
        if formers:
            move_records(self._transaction, formers)
        self._excerpt.move_namers(namers, self._arrival.version if self._arrival else None)

    def _move_entities(self) -> None:
        members, names, source = self._excerpt.members, self._excerpt.names, self.source
        entities = {old: self._entity_of(old) for old in self.new_of}
        # A build that had the new keys has merged each reused key's entity with its new holder's.
        reused = self.new_of.keys() & self.new_of.values() & self._present if self._is_built else set()
        mixed = {members[source, iri] for iri in reused}
        for old, entity in entities.items():
            if members.get((source, old)) == entity:
                members.pop((source, old), None)
        members |= {(source, self.new_of[old]): entity for old, entity in entities.items() if entity}
        for old, new in self.new_of.items():
            if old not in self._present and old in names and (source, new) in members:
                names[old] = names[old]._replace(leads=members[source, new])
        for old, aside in self._aside.items():
            if aside.entity == old and names[old].born > aside.version:  # the key's next holder took it
                names[old] = Name(old, aside.version, (source, self.new_of[old]))
        self._dissolve(mixed)

    def _dissolve(self, entities: set[str]) -> None:
        """Without a past, each group of their records regains the oldest IRI that one of those gave.

        An entity stays if the record that named it has left, since only its members can keep that IRI.
        """
        members, names = self._excerpt.members, self._excerpt.names
        dissolved = {iri for iri in entities if iri in names and names[iri].namer in members}
        for record in [record for record, entity in members.items() if entity in dissolved]:
            del members[record]

    def _entity_of(self, old: str) -> str | None:
        """That the holder of the old key was last in."""
        if old in self._aside:
            return self._aside[old].entity
        if old in self._present:
            return self._excerpt.members[self.source, old]
        none = Name("", 0, (None, None))
        leads = self._excerpt.names.get(old, none).leads
        return leads if self._excerpt.names.get(leads, none).born else None
