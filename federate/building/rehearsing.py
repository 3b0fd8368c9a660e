"""A dry run: a whole build that is compared with the current one, and then deleted."""

import sqlite3
from contextlib import closing, suppress
from dataclasses import replace

from federate.building.making import make
from federate.building.order import Job, Order, UnchangedError
from federate.config.project import Project
from federate.errors import DataError
from federate.guards.forecasting import forecast
from federate.ledger import decisions
from federate.ledger.renaming import rename
from federate.snapshot.builds import Builds
from federate.snapshot.forecast import Forecast
from federate.snapshot.manifest import Account
from federate.snapshot.snapshot import Snapshot
from federate.steward.inheritance import RenamedError


def rehearse(project: Project, order: Order, builds: Builds) -> Account:
    # It works on a copy of the ledger, which a renaming can change, and which no writer waits for.
    with closing(sqlite3.connect(":memory:", check_same_thread=False)) as ledger:
        now, rulings, renames = None, list[decisions.Ruling](), None
        if has_history := bool(builds.ledger.head().build):
            with builds.ledger.reading() as transaction:
                transaction.backup(ledger)
            rulings = decisions.rulings(ledger)
            with suppress(DataError):  # .federate/ was deleted
                now = Snapshot.latest(builds, None, None)
        while True:
            try:
                with builds.draft() as folder:
                    job = Job(project, order, builds, folder)
                    built = make(job, ledger if has_history else None, renames or {})
                    order.progress("Comparing with the current build")
                    return replace(built.manifest.account, forecast=forecast(built, now, rulings))
            except UnchangedError as same:
                return replace(same.account, unchanged=True, forecast=Forecast())
            except RenamedError as error:
                if renames is not None:
                    raise
                rename(ledger, project.config.base, renames := error.sources)
