"""A backup unpacked, checked and built under .federate/, where nothing reads it yet."""

import shutil
import sqlite3
from contextlib import closing
from dataclasses import replace

from federate.backup.archive import Archive
from federate.backup.checking import check_ledger
from federate.backup.making import DATABASE
from federate.backup.tables import copy_tables
from federate.building.order import Order
from federate.building.running import build
from federate.config.project import FILE_NAME, Project
from federate.errors import ConfigError, DataError, FederateError, NewerFormatError
from federate.ledger.backups import backups_made
from federate.ledger.ledger import FILE, FORMAT, Ledger
from federate.lift.keyed_hash import KeyedHash
from federate.snapshot.builds import MANIFEST, Builds
from federate.snapshot.manifest import Account, Manifest


class Stage:
    def __init__(self, project: Project, archive: Archive) -> None:
        self.project = replace(project, staging=Builds(project.folder).staging)
        self.builds, self._archive = Builds(self.project.home), archive
        self.ledger = self.builds.ledger

    def unpack(self) -> None:
        archive, home = self._archive, self.project.home
        self._refuse_another_federations()
        home.mkdir(0o700)
        shutil.copy(self.project.folder / FILE_NAME, home)  # publishing reads `hash_key` beside the build
        archive.unpack(self.ledger.folder)
        try:
            self._take_rows()
            backups_made(home)
        except DataError as error:
            problem = str(error).partition(" Restore ")[0]
            raise DataError(f"{archive.file} cannot be restored. In it, {problem}") from None
        self._check_key()

    def build(self, order: Order, last: Manifest | None) -> Account:
        """The guards compare it with `last`, the build that it is to replace."""
        if last:
            (folder := self.builds.folder_of("0")).mkdir(parents=True)
            replace(last, key_check=self._archive.about.key_check).save(folder / MANIFEST)
        return build(self.project, order)

    def _refuse_another_federations(self) -> None:
        file, about, config = self._archive.file, self._archive.about, self.project.config
        if about.base != config.base:
            raise ConfigError(
                f"{file} is of another federation: its base is {about.base}, and not {config.base}. "
                "If `base` has changed, set it back for the restore."
            )
        if about.sources and config.sources.keys().isdisjoint(about.sources):
            raise ConfigError(
                f"{file} is of another federation: this one has none of its sources, "
                f"{', '.join(about.sources)}. If they were renamed, name one back for the restore."
            )

    def _take_rows(self) -> None:
        """Into a new database, so that only its rows count and the schema is this release's."""
        home, fresh = self.project.home, Ledger(self.project.home / "fresh")
        if DATABASE not in self._archive.about.files:
            raise DataError(f"{FILE} is missing.")
        fresh.folder.mkdir(parents=True)
        try:
            with closing(sqlite3.connect(home / FILE)) as unpacked:
                [(format,)] = unpacked.execute("PRAGMA user_version")
                if format > FORMAT:
                    raise NewerFormatError(FILE, format)
                check_ledger(self.ledger.folder, unpacked)
                with fresh.writing() as transaction:
                    copy_tables(unpacked, transaction)
        except sqlite3.DatabaseError as error:
            raise DataError(f"{FILE} is damaged: {error}.") from None
        shutil.copymode(home / FILE, fresh.folder / DATABASE)
        (fresh.folder / DATABASE).replace(home / FILE)

    def _check_key(self) -> None:
        about = self._archive.about
        try:
            if about.key_check:
                KeyedHash(self.project, about.key_check).check  # noqa: B018
        except FederateError:
            remedy = "Set `hash_key` as it was" if about.key_is_outside else "Take out `hash_key`"
            raise ConfigError(
                f"The IRIs in {self._archive.file} were minted with another hash key. {remedy}."
            ) from None
