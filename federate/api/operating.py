"""Backups, rollback, key maps, erasure and tokens."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from federate.api.arguments import Output, author_or_login
from federate.api.folder import Folder
from federate.base.disk import write_out
from federate.errors import ConfigError

if TYPE_CHECKING:
    from federate.backup.archive import Backup
    from federate.backup.restoring import Restored
    from federate.building.rolling_back import RolledBack
    from federate.erasing.running import Erased
    from federate.erasing.surveying import Survey
    from federate.ledger.tokens import Tokens
    from federate.snapshot.manifest import Account


class Operating(Folder):
    def backup(self, file: str | PathLike[str], progress: Callable[[str], None] = lambda _: None) -> Backup:
        """Saves all that a rebuild cannot recreate in one file."""
        from federate.backup.making import back_up

        self._spare_inputs(file)
        return back_up(self.folder, Path(file), lambda: progress("Waiting for a build"))

    def restore(
        self,
        file: str | PathLike[str],
        progress: Callable[[str], None] = lambda _: None,
        *,
        force: bool = False,
        accept: bool = False,
    ) -> Restored:
        """Returns the ledger to a backup and builds, or changes nothing. `force` gives up later writes."""
        from federate.backup.restoring import restore
        from federate.building.order import Order
        from federate.config.project import Project

        return restore(Project.load(self.folder), Path(file), Order(progress, accept=accept), force)

    def rollback(self, progress: Callable[[str], None] = lambda _: None) -> RolledBack:
        """Makes the previous build current again, with all that was decided and pushed since."""
        from federate.building.rolling_back import roll_back

        return roll_back(self.folder, progress)

    def rekey(
        self,
        source: str,
        file: str | PathLike[str],
        progress: Callable[[str], None] = lambda _: None,
        *,
        column: str | None = None,
        again: bool = False,
        accept: bool = False,
    ) -> Account:
        """Builds, and carries the ledger over by a table of `old` and `new` keys. It does both or neither."""
        from federate.building.key_maps import read_key_map
        from federate.building.order import Order
        from federate.building.running import refresh

        keys = read_key_map(source, Path(file), column, again)
        return refresh(self.folder, Order(progress, accept=accept, rekey=keys))

    def holdings(
        self,
        iris: str | Sequence[str],
        output: Output | None = None,
        progress: Callable[[str], None] = lambda _: None,
    ) -> Survey:
        """Its `held` is all that erasing these people would take. That also goes to `output`, as JSON."""
        from federate.erasing.surveying import survey

        seen = survey(self.snapshot(), [iris] if isinstance(iris, str) else iris, progress)
        if output is not None:
            self._spare_inputs(output)
            write_out(output, [seen.held.as_json()])
        return seen

    def erase(
        self,
        iris: str | Sequence[str] | Survey,
        *,
        author: str | None = None,
        accept: bool = False,
        progress: Callable[[str], None] = lambda _: None,
    ) -> Erased:
        """Erases people for good, given their IRIs or their `holdings`. It asks nothing."""
        from federate.building.order import Order
        from federate.erasing.running import erase

        seen = self.holdings(iris, None, progress) if isinstance(iris, Sequence) else iris
        return erase(self.snapshot, seen, author_or_login(author), Order(progress, accept=accept))

    def admit(
        self,
        source: str,
        keys: str | Sequence[str],
        *,
        author: str | None = None,
        accept: bool = False,
        progress: Callable[[str], None] = lambda _: None,
    ) -> Account:
        """Lets in those to whom a source has given erased people's keys or IRIs, and builds."""
        from federate.building.order import Order
        from federate.erasing.admitting import admit

        names, order = [keys] if isinstance(keys, str) else keys, Order(progress, accept=accept)
        return admit(self.snapshot(), source, names, author_or_login(author), order)

    @cached_property
    def tokens(self) -> Tokens:
        """The server's named tokens, with `add(name, role)`, `list()` and `revoke(name)`."""
        from federate.config.project import FILE_NAME
        from federate.ledger.tokens import Tokens

        if not ((self.folder / FILE_NAME).exists() or self.is_built()):
            raise ConfigError(f"There is no {FILE_NAME} in {self.folder}.")
        return Tokens(self._builds.ledger)
