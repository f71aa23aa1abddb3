from types import SimpleNamespace

import pytest

from tests.support.s3 import temporary_bucket

TABLE = """
    CREATE TABLE files (key text PRIMARY KEY, content bytea);
    CREATE FUNCTION public.read_file(text) RETURNS bytea LANGUAGE sql
      AS 'SELECT content FROM files WHERE key = $1'"""


@pytest.fixture(params=["folder", "s3", "sql"])
def store(request, library, tmp_path, monkeypatch):
    """Its address, and ways to put a file in it and to take it down and up."""
    if request.param == "folder":
        root, away = tmp_path / "root", tmp_path / "away"
        root.mkdir()

        def put(key, content):
            (root / key).parent.mkdir(parents=True, exist_ok=True)
            (root / key).write_bytes(content)

        put("../outside", b"secret")
        yield SimpleNamespace(
            address=str(root),
            put=put,
            delete=lambda key: (root / key).unlink(),
            stop=lambda: (root.rename(away), root.mkdir()),  # as an unmounted mount point
            start=lambda: away.rename(root),
        )
    elif request.param == "s3":
        with temporary_bucket() as bucket:
            for name, value in bucket.environment.items():
                monkeypatch.setenv(name, value)
            bucket.put("outside", b"secret")
            bucket.put("root/docs/folder marker/", b"")
            yield SimpleNamespace(
                address=f"s3://{bucket.name}/root",
                put=lambda key, content, **options: bucket.put(f"root/{key}", content, **options),
                delete=lambda key: bucket.delete(f"root/{key}"),
                stop=bucket.proxy.stop,
                start=bucket.proxy.start,
                proxy=bucket.proxy,
            )
    else:
        library.sql(TABLE)
        upsert = "INSERT INTO files VALUES (%s, %s) ON CONFLICT (key) DO UPDATE SET content = $2"
        yield SimpleNamespace(
            address="sql:public.read_file",
            put=lambda key, content: library.sql(upsert, key, content),
            delete=lambda key: library.sql("DELETE FROM files WHERE key = %s", key),
            stop=lambda: library.sql("ALTER TABLE files RENAME TO away"),
            start=lambda: library.sql("ALTER TABLE away RENAME TO files"),
        )
