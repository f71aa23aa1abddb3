"""A real nginx on loopback."""

import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import asynccontextmanager
from pathlib import Path

from .processes import eventually

CONFIGURATION = """
daemon off;
master_process off;
pid nginx.pid;
events {{}}
http {{
    access_log off;
    {temporary_paths}
    server {{
        listen 127.0.0.1:{port};
        {directives}
    }}
}}
"""
TEMPORARY_PATHS = ("client_body", "proxy", "fastcgi", "uwsgi", "scgi")


@asynccontextmanager
async def nginx(directives):
    """Yield the URL of a server with these directives."""
    program = shutil.which("nginx", path=f"{os.environ['PATH']}:/usr/sbin")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with tempfile.TemporaryDirectory() as folder:
        paths = " ".join(f"{each}_temp_path {each};" for each in TEMPORARY_PATHS)
        (settings := Path(folder, "nginx.conf")).write_text(
            CONFIGURATION.format(port=port, directives=directives, temporary_paths=paths)
        )
        with subprocess.Popen([program, "-p", folder, "-c", settings, "-e", "stderr"]) as process:
            try:
                has_bound = Path(folder, "nginx.pid").exists
                await eventually(lambda: has_bound() or process.poll() is not None)
                assert process.poll() is None
                yield f"http://127.0.0.1:{port}"
            finally:
                process.terminate()
