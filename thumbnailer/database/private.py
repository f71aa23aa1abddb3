"""A PostgreSQL cluster in the data folder, on a Unix socket, shared by all running commands."""

import fcntl
import os
import pwd
import shutil
import socket
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO
from urllib.parse import quote

from ..errors import ConfigurationError

ROLE = "postgres"
SOCKET_NAME = ".s.PGSQL.5432"
MAX_SOCKET_PATH = 103
INSTALL_FOLDERS = ("usr/lib/postgresql/{}/bin", "usr/pgsql-{}/bin")


class PrivateCluster:
    def __init__(self, data_dir: Path) -> None:
        self._data_dir = data_dir.absolute()
        # Only its owner can enter this folder, and that is all the authentication there is.
        self.home = self._data_dir / "postgres"
        self.folder = self.home / "cluster"
        self.url = f"postgresql://{ROLE}@localhost:5432/postgres?host={quote(str(self.home))}"

    @contextmanager
    def in_use(self) -> Iterator[str]:
        """Yield the URL. The first command to arrive starts the server, and the last to leave stops
        it.
        """
        if len(os.fsencode(self.home / SOCKET_NAME)) > MAX_SOCKET_PATH:
            raise ConfigurationError("THUMBNAILER_DATA_DIR is too long a path for a Unix socket.")
        with self._lock_file("users") as users:
            with self._lock_file("control") as control:
                fcntl.flock(control, fcntl.LOCK_EX)
                fcntl.flock(users, fcntl.LOCK_SH)
                self.start()
            try:
                yield self.url
            finally:
                with self._lock_file("control") as control, suppress(BlockingIOError):
                    fcntl.flock(control, fcntl.LOCK_EX)
                    fcntl.flock(users, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    self.stop()

    def start(self) -> None:
        if not self.folder.exists():
            self._create()
        if not self._is_running():
            log = self.home / "server.log"
            self._run("pg_ctl", "start", "--wait", "--timeout=300", "-D", self.folder, "-l", log)

    def stop(self, mode: str = "fast") -> None:
        if self._is_running():
            self._run("pg_ctl", "stop", "--wait", "--mode", mode, "-D", self.folder)

    def find_program(self, program: str) -> str:
        """Find a program of the PostgreSQL version that made our cluster, or else of the newest
        version.
        """
        stamp = self.folder / "PG_VERSION"
        version = stamp.read_text().strip() if stamp.exists() else "[1-9][0-9]"
        for pattern in INSTALL_FOLDERS:
            if found := sorted(Path("/").glob(f"{pattern.format(version)}/{program}")):
                return str(found[-1])
        if on_path := shutil.which(program):
            return on_path
        raise ConfigurationError("Install PostgreSQL, or set THUMBNAILER_DATABASE_URL.")

    def _lock_file(self, name: str) -> IO[str]:
        try:
            self._data_dir.mkdir(parents=True, exist_ok=True, mode=0o711)
            return open(self._data_dir / f"{name}.lock", "a", opener=_owner_only)
        except OSError as error:
            message = f"THUMBNAILER_DATA_DIR ({self._data_dir}) cannot be used: {error.strerror}."
            raise ConfigurationError(message) from None

    def _is_running(self) -> bool:
        with socket.socket(socket.AF_UNIX) as probe:
            return probe.connect_ex(str(self.home / SOCKET_NAME)) == 0

    def _create(self) -> None:
        self.home.mkdir(mode=0o700, exist_ok=True)
        if os.geteuid() == 0:
            with suppress(KeyError):
                account = pwd.getpwnam("postgres")
                enter = ["test", "-x", str(self._data_dir)]
                if subprocess.call(enter, user=account.pw_uid, group=account.pw_gid) == 0:
                    os.chown(self.home, account.pw_uid, account.pw_gid)
        # The cluster has another name until it is whole, so that an interrupted start can be
        # repeated.
        unfinished = self.home / "unfinished"
        shutil.rmtree(unfinished, ignore_errors=True)
        self._run("initdb", "-U", ROLE, "--auth=trust", "-E", "UTF8", "--no-locale", unfinished)
        folder = str(self.home).replace('"', '""').replace("\\", "\\\\").replace("'", "''")
        with open(unfinished / "postgresql.conf", "a") as settings:
            settings.write(f"listen_addresses = ''\nunix_socket_directories = '\"{folder}\"'\n")
        unfinished.rename(self.folder)

    def _run(self, program: str, *arguments: str | Path) -> None:
        owner = self.home.stat()
        command = [self.find_program(program), *map(str, arguments)]
        if owner.st_uid == 0:
            # PostgreSQL refuses to run as root, but only root can reach this folder. In a user
            # namespace, root appears to be another user.
            command = ["unshare", "--map-user=65534", "--map-group=65534", *command]
        is_other_user = owner.st_uid != os.geteuid()
        result = subprocess.run(
            command,
            user=owner.st_uid if is_other_user else None,
            group=owner.st_gid if is_other_user else None,
            extra_groups=[] if is_other_user else None,
            env={"PATH": os.environ.get("PATH", os.defpath), "LC_ALL": "C"},
            cwd="/",
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            start_new_session=True,
        )
        if result.returncode:
            raise ConfigurationError(
                f"The private PostgreSQL failed ({result.stderr.strip()}). "
                f"Its log is {self.home / 'server.log'}."
            )


def _owner_only(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)
