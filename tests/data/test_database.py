import os
import shutil
import socket
import sqlite3
import subprocess
import tempfile
import traceback
from contextlib import closing
from pathlib import Path, PureWindowsPath

import pytest
import sqlalchemy

from reportgen.analysis.inputs import load_inputs
from reportgen.config.load import load_config
from reportgen.core.errors import DataError, ReportgenError
from reportgen.data.database import sqlite_uri

PASSWORD = "s3cret@p/w:%41"


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@pytest.fixture(scope="module")
def postgres():
    """The port of a real server on loopback. It refuses to run as root, so root starts it as nobody."""
    initdb = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    if not initdb:
        pytest.skip("PostgreSQL is not installed")
    port, user = free_port(), "nobody" if os.geteuid() == 0 else None
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)
        Path(folder, "password").write_text(PASSWORD)
        Path(folder, "password").chmod(0o644)

        def run(program, *arguments):
            command = [Path(initdb).resolve().with_name(program), "-D", "data", *arguments]
            subprocess.run(command, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)

        run("initdb", "-U", "analyst", "--pwfile=password", "-A", "scram-sha-256", "-E", "UTF8", "--no-locale", "-N")
        run("pg_ctl", "-o", f"-h 127.0.0.1 -p {port} -k '' -F", "-l", "log", "-w", "start")
        try:
            yield port
        finally:
            run("pg_ctl", "-m", "immediate", "stop")


@pytest.fixture
def url(postgres, monkeypatch):
    monkeypatch.setenv("DB_PASSWORD", PASSWORD)
    return f"postgresql://analyst:${{DB_PASSWORD}}@127.0.0.1:{postgres}/postgres"


def test_postgresql(assert_clean, clean, postgres, url):
    address = sqlalchemy.URL.create("postgresql+psycopg", "analyst", PASSWORD, "127.0.0.1", postgres, "postgres")
    types = {"spend": sqlalchemy.Numeric(12, 2), "day": sqlalchemy.Date}
    clean.to_sql("weeks", sqlalchemy.create_engine(address, poolclass=sqlalchemy.NullPool), dtype=types)
    sql = "select *, ':a'::text as a from weeks where shop like 'Caf%' order by day"
    assert "s3cret" not in repr(assert_clean(None, data={"url": url, "sql": sql}))


def test_a_query_cannot_write_to_postgresql(read, url):
    with pytest.raises(DataError, match="read-only"):
        read(None, data={"url": url, "sql": "create table other as select 1 as y, 2 as x"})


@pytest.mark.parametrize(
    ("address", "sql"),
    [
        ("postgresql://analyst:${DB_PASSWORD}@127.0.0.1:PORT/postgres", "select * from absent"),
        ("postgresql://analyst:wrong-s3cret@127.0.0.1:PORT/postgres", "select 1"),
        ("postgresql://analyst:s3cret@127.0.0.1:PORT/s3cret", "select 1"),
        ("postgresql://analyst@127.0.0.1:PORT/postgres?password=s3cret&sslmode=s3cret", "select 1"),
        ("postgresql://analyst:p@s3cret@127.0.0.1:PORT/postgres", "select 1"),
        ("postgresql://analyst:s3cret", "select 1"),
        ("postgras://analyst:s3cret@127.0.0.1:PORT/postgres", "select 1"),
    ],
)
def test_no_error_holds_the_password(postgres, url, address, sql):
    config = load_config({"data": {"url": address.replace("PORT", str(postgres)), "sql": sql}, "models": ["y ~ x"]})
    with pytest.raises(ReportgenError) as raised:
        load_inputs(config)
    assert "s3cret" not in "".join(traceback.format_exception(raised.value)) + repr(config)


@pytest.fixture
def database(tmp_path, clean):
    with closing(sqlite3.connect(tmp_path / "my #1.db")) as connection:
        clean.to_sql("weeks", connection)
    return f"sqlite:///{tmp_path}/my #1.db"


def test_sqlite(assert_clean, database):
    checksums = [
        assert_clean(None, data={"url": database, "sql": sql}).source.checksum
        for sql in ("select * from weeks", "select *, 1 from weeks")
    ]
    assert checksums[0] == checksums[1]


def test_sqlite_is_found_beside_the_config(tmp_path, database):
    (tmp_path / "c.yaml").write_text(
        "data: {url: 'sqlite:///my #1.db', sql: select * from weeks}\nmodels: sales ~ spend"
    )
    assert len(load_inputs(load_config(tmp_path / "c.yaml"))[0].table.rows) == 30


def test_sqlite_takes_a_path_that_starts_like_a_windows_share(tmp_path, database):
    share = PureWindowsPath(f"/{tmp_path}/my #1.db")  # which Linux opens as if it had one slash
    with pytest.raises(sqlite3.OperationalError, match="authority"):
        sqlite3.connect(share.as_uri(), uri=True)
    with closing(sqlite3.connect(f"{sqlite_uri(share)}?mode=ro", uri=True)) as connection:
        assert connection.execute("select count(*) from weeks").fetchone() == (30,)


def test_sqlite_is_neither_changed_nor_created(read, database, tmp_path):
    with pytest.raises(DataError, match="readonly"):
        read(None, data={"url": database, "sql": "drop table weeks"})
    with pytest.raises(DataError, match="no database file"):
        read(None, data={"url": f"sqlite:///{tmp_path}/absent.db", "sql": "select 1"})
    assert not (tmp_path / "absent.db").exists()


def test_duckdb_is_opened_read_only_beside_the_config(tmp_path, monkeypatch):
    opened = []

    def create_engine(url, **_):
        opened.append(url)
        raise ImportError

    monkeypatch.setattr("reportgen.data.database.create_engine", create_engine)
    (tmp_path / "c.yaml").write_text("data: {url: 'duckdb:///d.duckdb', sql: select 1}\nmodels: [y ~ x]\n")
    with pytest.raises(DataError, match="no database file"):
        load_inputs(load_config(tmp_path / "c.yaml"))
    (tmp_path / "d.duckdb").touch()
    with pytest.raises(DataError, match="no driver"):
        load_inputs(load_config(tmp_path / "c.yaml"))
    assert [(url.database, url.query["access_mode"]) for url in opened] == [(str(tmp_path / "d.duckdb"), "read_only")]
