"""Real databases to run SQL in. The two servers listen only on a socket in a private folder."""

import os
import shutil
import sqlite3
import subprocess
import tempfile
import time
from contextlib import closing, contextmanager
from pathlib import Path

import duckdb
import pandas as pd
import pytest

# Neither server runs as root.
_USER = "nobody" if hasattr(os, "geteuid") and os.geteuid() == 0 else None


class QueryError(Exception):
    """The database refused the query."""


def in_sqlite(frame, expression):
    with closing(sqlite3.connect(":memory:")) as database:
        frame.to_sql("t", database, index=False)
        try:
            return [value for (value,) in database.execute(f"SELECT {expression} FROM t")]
        except sqlite3.Error as error:
            raise QueryError(error) from error


def in_duckdb(frame, expression):
    with duckdb.connect(config={"threads": 1, "autoinstall_known_extensions": False}) as database:
        database.register("t", frame)
        try:
            return [value for (value,) in database.sql(f"SELECT {expression} FROM t").fetchall()]
        except duckdb.Error as error:
            raise QueryError(error) from error


@contextmanager
def postgres():
    folders = [str(own) for own in sorted(Path("/usr/lib/postgresql").glob("*/bin"))[::-1]]
    initdb, server, client = _programs(folders, "initdb", "postgres", "psql")
    with _private_folder() as folder:
        data = f"{folder}/data"
        _set_up(folder, initdb, data, "-N", "-U", "test", "-E", "UTF8", "--locale=C")
        ask = [client, "-XqAt", "-v", "ON_ERROR_STOP=1", "-h", folder, "-U", "test", "postgres"]
        with _serving(folder, [server, "-D", data, "-F", "-h", "", "-k", folder], ask):
            text = "convert_from('\\x{}', 'UTF8')"
            yield lambda frame, sql: _select(ask, frame, sql, '"', "TIMESTAMP", text)


@contextmanager
def mariadb():
    server, client = _programs(["/usr/sbin"], "mariadbd", "mariadb")
    with _private_folder() as folder:
        own = ["--no-defaults", f"--socket={folder}/socket"]
        small = ["--skip-innodb", "--default-storage-engine=Aria", "--character-set-server=utf8mb4"]
        alone = [f"--datadir={folder}", "--skip-networking", "--skip-grant-tables"]
        ask = [client, *own, "--default-character-set=utf8mb4", "-BN"]
        with _serving(folder, [server, *own, *small, *alone], ask):
            _ask(ask, "CREATE DATABASE test")
            text = "CONVERT(X'{}' USING utf8mb4)"
            yield lambda frame, sql: _select([*ask, "test"], frame, sql, "`", "DATETIME(6)", text)


def _programs(folders, *names):
    path = os.pathsep.join([*folders, os.environ["PATH"]])
    found = [shutil.which(name, path=path) for name in names]
    if not all(found):
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"needs {', '.join(names)}")
    return found


@contextmanager
def _private_folder():
    # Not under pytest's own folder, whose path can be too long for a socket.
    with tempfile.TemporaryDirectory() as folder:
        if _USER:
            shutil.chown(folder, _USER)
        yield folder


def _set_up(folder, *command):
    subprocess.run(command, cwd=folder, user=_USER, check=True, capture_output=True)


@contextmanager
def _serving(folder, command, ask):
    log = Path(folder, "server.log")
    with (
        log.open("w") as output,
        subprocess.Popen(command, cwd=folder, user=_USER, stdout=output, stderr=output) as server,
    ):
        try:
            deadline = time.monotonic() + 60
            while _run(ask, "SELECT 1").returncode:
                assert server.poll() is None and time.monotonic() < deadline, log.read_text()
                time.sleep(0.1)
            yield
        finally:
            server.terminate()


def _run(ask, sql):
    # The user's own PGHOSTADDR or MYSQL_HOST would send the client somewhere else.
    clean = {key: own for key, own in os.environ.items() if not key.startswith(("PG", "MYSQL"))}
    clean["PGCLIENTENCODING"] = "UTF8"
    return subprocess.run(ask, input=sql, capture_output=True, encoding="utf-8", env=clean)


def _ask(ask, sql):
    done = _run(ask, sql)
    if done.returncode:
        raise QueryError(done.stderr[-300:])
    return done.stdout.split()


def _select(ask, frame, expression, quote, timestamp, text):
    """Load the frame, with text as bytes so that no quoting is shared with the export."""
    types = {"f": "DOUBLE PRECISION", "i": "BIGINT", "b": "BOOLEAN", "M": timestamp, "O": "TEXT"}

    def literal(value):
        if isinstance(value, str):
            return text.format(value.encode().hex())
        return "NULL" if pd.isna(value) else f"'{value}'" if hasattr(value, "year") else str(value)

    columns = ", ".join(
        f"{quote}{name.replace(quote, 2 * quote)}{quote} {types[kind.kind]}"
        for name, kind in frame.dtypes.items()
    )
    rows = frame.reset_index(drop=True).itertuples()
    values = ", ".join(f"({', '.join(map(literal, row))})" for row in rows)
    made = f"CREATE TEMPORARY TABLE t (place INT, {columns}); INSERT INTO t VALUES {values};"
    return [float(own) for own in _ask(ask, f"{made} SELECT {expression} FROM t ORDER BY place")]
