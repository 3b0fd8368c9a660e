"""The `serve` command."""

import os
import re
import signal
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Literal

import typer

from federate.cli.messages import complain
from federate.cli.options import Memory, build_now
from federate.errors import ConfigError, FederateError
from federate.federation import Federation
from federate.server.logs import STYLE_VARIABLE, log
from federate.server.settings import Settings, checked_origin, checked_public_url

app = typer.Typer()


@app.command()
def serve(
    context: typer.Context,
    folders: Annotated[
        list[Path] | None, typer.Argument(metavar="DIR", help="Several are each served under their name.")
    ] = None,
    host: Annotated[
        str, typer.Option(metavar="ADDRESS", help="Beyond loopback, it needs a token.")
    ] = Settings.host,
    port: Annotated[int, typer.Option(min=0, max=65535, metavar="N", help="0 takes any free port.")] = 8000,
    timeout: Annotated[
        float, typer.Option(min=0.001, metavar="SECONDS", help="For one query.")
    ] = Settings.timeout,
    memory: Memory = None,
    max_queries: Annotated[
        int, typer.Option(min=1, metavar="N", help="Queries running or waiting, in each worker.")
    ] = Settings.max_queries,
    max_rate: Annotated[
        int,
        typer.Option(
            min=1, max=10**9, metavar="N", help="Requests a second by one token or address, in each worker."
        ),
    ] = Settings.max_rate,
    workers: Annotated[int, typer.Option(min=1, metavar="N", help="Server processes.")] = 1,
    public: Annotated[bool, typer.Option("--public", help="Let anyone read, without a token.")] = False,
    public_url: Annotated[str | None, typer.Option(metavar="URL", help="Its address behind a proxy.")] = None,
    allow_origin: Annotated[
        list[str] | None, typer.Option(metavar="ORIGIN", help="A site whose pages may call /reconcile.")
    ] = None,
    refresh: Annotated[
        str | None, typer.Option(metavar="WHEN", help="An interval, such as 15m, or a time, such as 02:00.")
    ] = None,
    watch: Annotated[bool, typer.Option("--watch", help="Refresh when files change.")] = False,
    replica: Annotated[
        bool, typer.Option("--replica", help="Only follow another server: no builds, no writes.")
    ] = False,
    style: Annotated[
        Literal["json", "text"] | None,
        typer.Option("--log", help="The default is text at a terminal, and otherwise JSON."),
    ] = None,
    grace: Annotated[
        int, typer.Option(min=0, max=86_400, metavar="SECONDS", help="For requests under way at shutdown.")
    ] = Settings.grace,
) -> None:
    """Serve the workbench, SPARQL and REST, after a build if needed."""
    from federate.server.background.schedule import Plan, Schedule
    from federate.server.running import listen, run

    paths = _paths_of(context.obj, folders or [Path()])
    settings = Settings(
        list(map(str, paths)),
        host=host,
        timeout=timeout,
        memory=memory,
        max_queries=max_queries,
        workers=workers,
        public=public,
        public_url=public_url and checked_public_url(public_url),
        origins=list(map(checked_origin, allow_origin or ())),
        max_rate=max_rate,
        grace=grace,
        is_replica=replica,
    )
    if replica and (refresh or watch):
        raise ConfigError(
            "A replica does not build. Give --refresh or --watch to the server that takes the writes."
        )
    for path in paths if replica else ():
        if not Federation(path).is_built():
            raise ConfigError(
                f"{path} has no build for a replica to serve. Run `federate build` there first."
            )
    schedule = Schedule() if refresh is None else Schedule.parse(refresh)
    style = os.environ[STYLE_VARIABLE] = style or ("text" if sys.stderr.isatty() else "json")
    with listen(settings, port) as listener, _stoppable():
        log.start()
        # Before the first build, so that a file that changes meanwhile is seen to.
        plans = [Plan(path, schedule, watch) for path in paths if refresh or watch]
        first_build = _build_aloud if style == "text" and sys.stderr.isatty() else _build_discreetly
        for position, path in enumerate(paths):
            if not replica and _may_be_stale(federation := Federation(path)):
                has_succeeded = first_build(federation)
                if plans:
                    plans[position].ended(time.time(), has_succeeded)
        run(settings, listener, plans)


def _paths_of(base: Path, folders: list[Path]) -> list[Path]:
    paths = [Path(os.path.normpath((base / folder).absolute())) for folder in folders]
    names = [path.name for path in paths]
    for name in names if names[1:] else ():
        if names.count(name) > 1 or name == "healthz" or re.search("[{}]", name):
            raise ConfigError(
                f"Each federation is served under its folder's name, and '{name}' cannot be one's own."
            )
    return paths


def _may_be_stale(federation: Federation) -> bool:
    from federate.config.project import Project

    if not federation.is_built():
        Project.load(federation.folder)  # its faults quote no data, and so can be told in full
    return not federation.is_current() or federation.copies_remote_data()


def _build_aloud(federation: Federation) -> bool:
    try:
        build_now(federation)
    except FederateError as error:
        if not federation.is_built():
            raise
        complain(f"{error}\nServing the last build instead.")
        return False
    return True


def _build_discreetly(federation: Federation) -> bool:
    """A build's warnings and errors quote cells, which a log must not keep."""
    from federate.server.background.refresh import attempt, has_succeeded, log_refresh

    began, report = time.monotonic(), attempt(federation)
    log_refresh(federation.folder.name, "start", time.monotonic() - began, report, federation.is_built())
    if not federation.is_built():
        log.leave(report.get("exit_status", 1))
    return has_succeeded(report)


@contextmanager
def _stoppable() -> Iterator[None]:
    """A signal during the first build is a shutdown too."""
    from federate.server.running import STOP_SIGNALS

    signals: list[int] = []

    def interrupt(number: int, _: object) -> None:
        signals.append(number)
        raise KeyboardInterrupt

    for number in STOP_SIGNALS:
        signal.signal(number, interrupt)
    try:
        yield
    except BaseException:
        if not signals:  # DuckDB and Arrow pass an interrupt on as an error of their own
            log.flush()
            raise
        log.event("info", "shutdown", stage="stopped", exit_status=0)
        log.leave(0)
