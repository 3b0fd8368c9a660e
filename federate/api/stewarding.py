"""Review, decisions, proposals and pushed rows."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from contextlib import AbstractContextManager
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any

from federate.api.arguments import author_or_login, checked_page
from federate.api.folder import Folder

if TYPE_CHECKING:
    from federate.ledger.decisions import Decision, Log
    from federate.ledger.proposals import Proposal, Proposals
    from federate.lift.pushed import Push
    from federate.steward.deciding import Decided, Desk, Imported
    from federate.steward.review import Queue
    from federate.steward.writes import Pushed


class Stewarding(Folder):
    def review(self, kind: str | None = None, *, limit: int = 20, offset: int = 0) -> Queue:
        """The open questions, most consequential first."""
        from federate.steward.review import Review

        snapshot = self.snapshot()
        return snapshot.lineage.kept(Review).page(snapshot, kind, *checked_page(limit, offset))

    def decide(
        self,
        a: str,
        b: str,
        verdict: str,
        *,
        note: str = "",
        author: str | None = None,
        preview: bool = False,
        seen: int | None = None,
    ) -> Decided:
        """Records that two are the `same`, `different` or `unsure`. A preview stores nothing.

        It is refused if a decision after the id `seen` has answered for the pair.
        """
        with self._desk(author, preview) as desk:
            return desk.decide(a, b, verdict, note, seen)

    def detach(
        self, record: str, *, note: str = "", author: str | None = None, preview: bool = False
    ) -> Decided:
        """Records that one differs from all the other records of its entity."""
        with self._desk(author, preview) as desk:
            return desk.detach(record, note)

    def pin(
        self,
        iri: str,
        property: str,
        value: str,
        *,
        note: str = "",
        author: str | None = None,
        preview: bool = False,
    ) -> Decided:
        """Makes a value the entity's golden one."""
        with self._desk(author, preview) as desk:
            return desk.pin(iri, property, value, note)

    def undo(self, id: int, *, author: str | None = None, preview: bool = False) -> Decided:
        with self._desk(author, preview) as desk:
            return desk.undo(id)

    def import_decisions(
        self,
        file: str | PathLike[str],
        *,
        label: str | None = None,
        author: str | None = None,
        preview: bool = False,
        keep_authors: bool = True,
    ) -> Imported:
        """Makes decisions of a LinkSet's pairs, or of exported pins, all or none. `label` names the file."""
        from federate.linksets import read_linkset
        from federate.linksets.pins import read_pins

        if (pins := read_pins(Path(file), label or str(file))) is not None:
            with self._desk(author, preview) as desk:
                return desk.adopt_pins(pins, keep_authors)
        manifest = self.snapshot().manifest
        rows = read_linkset(Path(file), label or str(file), manifest.prefixes, manifest.base)
        with self._desk(author, preview) as desk:
            return desk.adopt(rows, keep_authors)

    def propose(self, a: str, b: str, verdict: str, *, note: str = "", author: str | None = None) -> Proposal:
        """Proposes that two are the `same` or `different`, for a steward to accept or reject."""
        from federate.steward.proposing import propose

        return propose(self.snapshot, a, b, verdict, note, author_or_login(author))

    def proposals(
        self, state: str | None = None, iri: str | None = None, *, limit: int = 100, offset: int = 0
    ) -> Proposals:
        """The proposals, newest first: all, or those on the records of one entity."""
        from federate.steward.proposing import listed

        return listed(self.snapshot(), state, iri, *checked_page(limit, offset))

    def accept(self, id: int, *, author: str | None = None, preview: bool = False) -> Decided:
        """Makes a decision of a proposal."""
        with self._desk(author, preview) as desk:
            return desk.accept(id)

    def reject(self, id: int, reason: str = "", *, author: str | None = None) -> Proposal:
        from federate.steward.proposing import reject

        return reject(self.snapshot(), id, reason, author_or_login(author))

    def decision(self, id: int) -> Decision:
        from federate.ledger import decisions
        from federate.steward.vanished import marked

        with (snapshot := self.snapshot()).build.ledger.reading() as transaction:
            found = decisions.get(transaction, id)
        return marked(snapshot, [found])[0]

    def log(
        self, iri: str | None = None, *, vanished: bool = False, limit: int = 100, offset: int = 0
    ) -> Log:
        """The decisions, newest first: all, those on one entity's records, or on records that are gone."""
        from federate.steward.vanished import log_of

        return log_of(self.snapshot(), iri, vanished, *checked_page(limit, offset))

    def answer_reissued(
        self, record: str, verdict: str, *, note: str = "", author: str | None = None, preview: bool = False
    ) -> Decided:
        """Says whether a held record is the `same` as its key's former holder, or `different`."""
        from federate.steward.reissued import question_on

        asked = question_on(self.snapshot(), record)
        return self.decide(asked.former, asked.record, verdict, note=note, author=author, preview=preview)

    def push(self, source: str, rows: Iterable[Mapping[str, Any]], *, author: str | None = None) -> Pushed:
        """Stores rows in place of the source's own with their keys, and resolves them."""
        from federate.steward.rows import row_pushes

        return self._push(source, row_pushes(self.snapshot(), source, rows, author_or_login(author)))

    def remove(self, source: str, keys: Iterable[Any], *, author: str | None = None) -> Pushed:
        """Takes away the rows with these keys."""
        from federate.steward.rows import removals

        return self._push(
            source,
            removals(
                self.snapshot(), source, [keys] if isinstance(keys, str) else keys, author_or_login(author)
            ),
        )

    def _desk(self, author: str | None, preview: bool) -> AbstractContextManager[Desk]:
        from federate.steward.writes import desk

        return desk(self.snapshot, author_or_login(author), preview)

    def _push(self, source: str, pushes: Sequence[Push]) -> Pushed:
        from federate.steward.writes import push

        def rebuild() -> None:
            from federate.building.order import Order
            from federate.building.running import build
            from federate.config.project import Project

            build(Project.load(self.folder), Order(pushing={source: pushes}))

        return push(self.snapshot, source, pushes, rebuild)
