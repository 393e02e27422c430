"""A server for one measurement: new, durable, and with the staged build."""

import os
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import psycopg
from psycopg import sql

SETTINGS = ["fsync = on", "shared_buffers = 128MB", "min_wal_size = 2GB", "max_wal_size = 16GB",
            "checkpoint_timeout = 1h"]


def timed(action: Callable[[], object]) -> float:
    began = time.perf_counter()
    action()
    return time.perf_counter() - began


def control(*arguments: str) -> str:
    command = ["test/scripts/server", *arguments]
    return subprocess.check_output(command, env=os.environ | {"EQL_SERVER": "bench"}, text=True)


class Server:
    def __init__(self, exports: str) -> None:
        self.variables = dict(word.split("=") for word in exports.split()[1:])
        self.connection = self.connect()

    def connect(self) -> psycopg.Connection[Any]:
        host, port, user = (self.variables[name] for name in ("PGHOST", "PGPORT", "PGUSER"))
        return psycopg.connect(host=host, port=port, user=user, dbname="postgres", autocommit=True)

    def run(self, statement: str, *values: object) -> Any:
        """Returns the first value of the result, if it has one."""
        cursor = psycopg.ClientCursor(self.connection).execute(statement, values or None)
        row = cursor.fetchone() if cursor.description else None
        return row and row[0]

    def client(self, *command: str, stdin: str) -> str:
        environment = self.variables | {"PATH": os.path.expandvars(self.variables["PATH"])}
        return subprocess.run(command, input=stdin, env=environment, text=True, capture_output=True, check=True).stdout

    def register(self, name: str, rule: str, options: str = "", function: str = "eql_register") -> None:
        arguments = ", ".join(sql.quote(text) for text in (name, rule))
        self.run(f"SELECT {function}({arguments}{options and ', '}{options})")

    def sync(self) -> None:
        self.run("SELECT eql_sync('10 min')")

    def rows_out(self) -> int:
        return int(self.run("SELECT sum(rows_out) FROM eql.rules"))

    def copy(self, table: str, data: Path) -> None:
        """Through psql, since psycopg sends more slowly than the server reads."""
        command = f"\\copy {table} FROM {sql.quote(str(data))}"
        self.client("psql", "-Xq", "-v", "ON_ERROR_STOP=1", "postgres", stdin=command)

    def worker_seconds(self) -> float:
        """The processor time that eql's workers have used."""
        pids = self.run("SELECT array_agg(pid) FROM pg_stat_activity WHERE backend_type LIKE 'eql%'")
        return sum(int(Path(f"/proc/{pid}/schedstat").read_text().split()[0]) for pid in pids) / 1e9

    def crash_and_restart(self) -> None:
        control("crash")
        self.connection = self.connect()


@contextmanager
def new_server(*settings: str) -> Iterator[Server]:
    try:
        yield Server(control("start", *SETTINGS, *settings))
    finally:
        control("stop")
