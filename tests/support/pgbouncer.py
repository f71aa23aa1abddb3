"""A real PgBouncer, in front of a test's database."""

import os
import shutil
import subprocess
import tempfile
from contextlib import asynccontextmanager
from pathlib import Path

from .processes import eventually

CONFIGURATION = """
[databases]
session = host=127.0.0.1 port={port} dbname={name} pool_mode=session
transaction = host=127.0.0.1 port={port} dbname={name} pool_mode=transaction pool_size=2
[pgbouncer]
listen_addr =
unix_socket_dir = {folder}
auth_type = trust
auth_file = {folder}/users
"""


@asynccontextmanager
async def pgbouncer(installation):
    """Yield the URL for each pool mode."""
    program = shutil.which("pgbouncer", path=f"{os.environ['PATH']}:/usr/sbin")
    as_user = ["--user", "nobody"] if os.geteuid() == 0 else []  # it refuses root
    with tempfile.TemporaryDirectory() as name, installation.proxy() as proxy:
        folder = Path(name)
        folder.chmod(0o777)
        (folder / "users").write_text('"postgres" ""\n')
        (settings := folder / "pgbouncer.ini").write_text(
            CONFIGURATION.format(port=proxy.port, name=installation.name, folder=folder)
        )
        with subprocess.Popen([program, *as_user, settings]) as process:
            try:
                await eventually((folder / ".s.PGSQL.6432").exists)
                yield lambda mode: f"postgresql://postgres@/{mode}?host={folder}&port=6432"
            finally:
                process.terminate()
