"""Virtuoso, with the whole database in memory and no limit on an answer's size or time."""

import os
import shutil
import sys
from pathlib import Path

from benchmarks.processes import Command, run
from benchmarks.sparql.client import HOST, Endpoint
from benchmarks.sparql.engines import Peer, free_port

GRAPH = "urn:benchmark:merged"
# The buffers are the maker's advice for 4 GB, which is several times the default workload's database.
CONFIGURATION = """\
[Database]
DatabaseFile = {folder}/virtuoso.db
ErrorLogFile = {folder}/virtuoso.log
LockFile = {folder}/virtuoso.lck
TransactionFile = {folder}/virtuoso.trx
xa_persistent_file = {folder}/virtuoso.pxa
TempStorage = TempDatabase

[TempDatabase]
DatabaseFile = {folder}/temp.db
TransactionFile = {folder}/temp.trx

[Parameters]
ServerPort = {host}:{sql_port}
DisableUnixSocket = 1
DirsAllowed = {readable}
CheckpointInterval = 0
CaseMode = 2
NumberOfBuffers = 340000
MaxDirtyBuffers = 250000
MaxQueryMem = 2G
MaxSortedTopRows = 10000000
MaxClientConnections = 32
ThreadsPerQuery = {cores}
AsyncQueueMaxThreads = 10
VectorSize = 1000
MaxVectorSize = 1000000

[HTTPServer]
ServerPort = {host}:{port}
MaxClientConnections = 32
MaxKeepAlives = 64
KeepAliveTimeout = 120

[SPARQL]
ResultSetMaxRows = 100000000
MaxQueryCostEstimationTime = 0
MaxQueryExecutionTime = 0
"""


def program(*names: str) -> str:
    return next(filter(None, map(shutil.which, names)), None) or sys.exit(
        f"{names[0]} is not on PATH. On Debian: apt-get install virtuoso-opensource-7-bin"
    )


class Virtuoso(Peer):
    name = "Virtuoso"

    def launch(self, port: int) -> tuple[Command, Endpoint]:
        self.sql_port = free_port()
        file = self.database / "virtuoso.ini"
        file.write_text(
            CONFIGURATION.format(
                folder=self.database,
                readable=self.workload.folder,
                host=HOST,
                port=port,
                sql_port=self.sql_port,
                cores=os.cpu_count(),
            )
        )
        # Without a default graph, Virtuoso's own graphs would join the answers.
        endpoint = Endpoint(port, "/sparql", {"default-graph-uri": GRAPH})
        return [program("virtuoso-t"), "+foreground", "+configfile", file], endpoint

    def load(self, triples: Path) -> None:
        path = str(triples).replace("'", "''")
        script = (
            f"ld_add('{path}', '{GRAPH}'); rdf_loader_run(); checkpoint; "
            "SELECT concat('loaded ', coalesce(ll_error, 'cleanly')) "
            "FROM DB.DBA.load_list WHERE ll_state = 2;"
        )
        with self.running():
            # A new database's account. isql ends with 0 even when a statement fails.
            isql = [program("isql-vt", "isql"), f"{HOST}:{self.sql_port}", "dba", "dba", f"exec={script}"]
            output = run(isql).output
        if "loaded cleanly" not in output or "*** Error" in output:
            sys.exit(f"Virtuoso did not load {triples}:\n{output}")
