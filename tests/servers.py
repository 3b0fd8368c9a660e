"""Real databases and SPARQL servers on loopback. Each starts once, when a test first asks for it."""

import os
import pwd
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from itertools import count
from pathlib import Path

import httpx
import pytest

from benchmarks.sparql.engines import free_port
from benchmarks.sparql.virtuoso import CONFIGURATION
from tests.support import require, wait_for

HOST = "127.0.0.1"
PASSWORD = "Tr0ub4dor"
ROW_CAP = 700  # Virtuoso's
_numbers = count()


def program(name):
    """Debian keeps database servers off a user's PATH."""
    folders = [
        Path(sys.executable).parent,
        *os.get_exec_path(),
        "/usr/sbin",
        *Path("/usr/lib/postgresql").glob("*/bin"),
    ]
    return require(shutil.which(name, path=os.pathsep.join(map(str, folders))), name)


@contextmanager
def home():
    """A folder, and the options that run a program in it. Databases refuse to run as root."""
    with tempfile.TemporaryDirectory(prefix="federate-") as folder:
        options = {"cwd": folder}
        if os.geteuid() == 0:
            nobody = pwd.getpwnam("nobody")
            os.chown(folder, nobody.pw_uid, nobody.pw_gid)
            options |= {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}
        yield Path(folder), options


def prepare(command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


@contextmanager
def running(command, probe, stop=signal.SIGKILL, **options):
    """The server is ready once `probe` no longer raises."""

    def is_ready():
        assert process.poll() is None, (log.seek(0), log.read())
        with suppress(Exception):
            probe()
            return True

    with (
        tempfile.TemporaryFile("w+") as log,
        subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=log, stderr=log, **options) as process,
    ):
        try:
            wait_for(is_ready)
            yield
        finally:
            process.send_signal(stop)


@dataclass(frozen=True)
class Database:
    url: str  # as a user writes it, for an account that may write

    @contextmanager
    def connect(self):
        import sqlalchemy as sa

        url = self.url.replace("postgresql:", "postgresql+psycopg:").replace("mysql:", "mysql+pymysql:")
        engine = sa.create_engine(url, poolclass=sa.NullPool, isolation_level="AUTOCOMMIT")
        with engine.connect() as connection:
            if engine.name == "sqlite":
                connection.exec_driver_sql("PRAGMA synchronous = OFF")
            yield connection

    def execute(self, *statements):
        """The last statement's rows."""
        with self.connect() as connection:
            *_, result = map(connection.execution_options(no_parameters=True).exec_driver_sql, statements)
            return [tuple(row) for row in result] if result.returns_rows else None

    def insert(self, table, rows):
        """Rows are dictionaries."""
        import sqlalchemy as sa

        with self.connect() as connection:
            connection.execute(sa.table(table, *map(sa.column, rows[0])).insert(), rows)

    def fresh(self):
        """A new, empty database on the same server."""
        name = f"test{next(_numbers)}"
        self.execute(f"CREATE DATABASE {name}")
        return Database(f"{self.url.rpartition('/')[0]}/{name}")


@contextmanager
def run_postgresql():
    port = free_port()
    server = Database(f"postgresql://owner:{PASSWORD}@{HOST}:{port}/postgres")
    with home() as (folder, options):
        (folder / "password").write_text(PASSWORD)
        (folder / "password").chmod(0o644)
        setup = "-D data -U owner --pwfile password -A scram-sha-256 -E UTF8 --no-locale --no-sync"
        prepare([program("initdb"), *setup.split()], **options)
        settings = f"-D data -h {HOST} -p {port} -F -c unix_socket_directories= -c timezone=Asia/Tokyo"
        command = [program("postgres"), *settings.split()]
        with running(command, lambda: server.execute("SELECT 1"), signal.SIGQUIT, **options):
            yield server


@contextmanager
def run_mariadb():
    port = free_port()
    server = Database(f"mysql://owner:{PASSWORD}@{HOST}:{port}/mysql")
    with home() as (folder, options):
        common = ["--no-defaults", f"--datadir={folder}/data", "--innodb-log-file-size=8M"]
        prepare([program("mariadb-install-db"), *common, "--skip-test-db"], **options)
        (folder / "start.sql").write_text(f"GRANT ALL ON *.* TO owner@'{HOST}' IDENTIFIED BY '{PASSWORD}';\n")
        (folder / "start.sql").chmod(0o644)
        settings = [
            *(f"--bind-address={HOST}", f"--port={port}", f"--socket={folder}/socket", "--skip-name-resolve"),
            *(f"--init-file={folder}/start.sql", "--character-set-server=utf8mb4"),
            "--default-time-zone=+09:00",
        ]
        with running(
            [program("mariadbd"), *common, *settings], lambda: server.execute("SELECT 1"), **options
        ):
            yield server


@dataclass(frozen=True)
class Oxigraph:
    root: str

    @property
    def url(self):
        return f"{self.root}/query"

    def load(self, turtle, graph=None):
        """Replaces a graph, by default the default one."""
        httpx.put(
            f"{self.root}/store",
            params={"graph": graph} if graph else "default",
            content=turtle,
            headers={"Content-Type": "text/turtle"},
            timeout=600,
            trust_env=False,
        ).raise_for_status()


@contextmanager
def run_oxigraph():
    port = free_port()
    command = [program("oxigraph"), "serve", "--bind", f"{HOST}:{port}"]
    with running(command, lambda: socket.create_connection((HOST, port)).close()):
        yield Oxigraph(f"http://{HOST}:{port}")


@dataclass(frozen=True)
class Virtuoso:
    url: str
    folder: Path
    sql_port: int

    def load(self, turtle, graph):
        """Replaces a graph. The default graph is the union of all, the server's own among them."""
        (self.folder / "load.ttl").write_text(turtle, encoding="utf-8")
        script = (
            f"SPARQL CLEAR GRAPH <{graph}>; "
            f"DB.DBA.TTLP(file_to_string_output('{self.folder}/load.ttl'), '', '{graph}');"
        )
        # A new database's account.
        said = prepare([program("isql-vt"), f"{HOST}:{self.sql_port}", "dba", "dba", f"exec={script}"])
        assert "*** Error" not in said, said


@contextmanager
def run_virtuoso(row_cap=ROW_CAP):
    port, sql_port = free_port(), free_port()
    with tempfile.TemporaryDirectory(prefix="federate-") as folder:
        settings = CONFIGURATION.format(
            folder=folder, readable=folder, host=HOST, port=port, sql_port=sql_port, cores=1
        )
        for old, new in (
            ("NumberOfBuffers = 340000\nMaxDirtyBuffers = 250000", "NumberOfBuffers = 10000"),
            ("MaxSortedTopRows = 10000000", "MaxSortedTopRows = 10000"),
            ("ResultSetMaxRows = 100000000", f"ResultSetMaxRows = {row_cap}"),
        ):
            assert old in settings
            settings = settings.replace(old, new)
        Path(folder, "virtuoso.ini").write_text(settings)
        server = Virtuoso(f"http://{HOST}:{port}/sparql", Path(folder), sql_port)

        def probe():
            httpx.get(server.url, params={"query": "ASK {}"}, trust_env=False).raise_for_status()

        with running(
            [program("virtuoso-t"), "+foreground", "+configfile", "virtuoso.ini"], probe, cwd=folder
        ):
            yield server


def _for_the_session(name, run):
    @pytest.fixture(scope="session", name=name)
    def server():
        with run() as started:
            yield started

    return server


postgresql = _for_the_session("postgresql", run_postgresql)
mariadb = _for_the_session("mariadb", run_mariadb)
oxigraph = _for_the_session("oxigraph", run_oxigraph)
virtuoso = _for_the_session("virtuoso", run_virtuoso)


@pytest.fixture(params=["sqlite", "postgresql", "mariadb"])
def database(request, tmp_path):
    """An empty database of each kind."""
    if request.param == "sqlite":
        return Database(f"sqlite:///{tmp_path}/source.db")
    return request.getfixturevalue(request.param).fresh()


@pytest.fixture(params=["oxigraph", "virtuoso"])
def sparql_server(request):
    return request.getfixturevalue(request.param)
