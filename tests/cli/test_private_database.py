import re
import stat
import subprocess

import psycopg
import pytest

from tests.support.installation import Service
from tests.support.processes import COMMAND, environment, eventually, thumbnailer
from thumbnailer.database.private import PrivateCluster


@pytest.fixture
def data_dir(tmp_path_factory):
    """Under root, PostgreSQL's own user cannot enter this."""
    folder = tmp_path_factory.mktemp("d") / "data dir"
    yield folder
    PrivateCluster(folder).stop()


def is_running(data_dir):
    return (data_dir / "postgres/cluster/postmaster.pid").exists()


def test_simultaneous_commands_share_one_cluster_and_the_last_stops_it(data_dir):
    runs = [
        subprocess.Popen([COMMAND, "status"], env=environment(data_dir=data_dir)) for _ in range(3)
    ]
    assert [run.wait(90) for run in runs] == [0, 0, 0]
    assert not is_running(data_dir)


async def test_serve_with_no_settings_keeps_its_data_and_secret(data_dir, client):
    settings = {"data_dir": data_dir, "port": 0}
    first = await Service(["serve"], settings).started()
    try:
        token = thumbnailer("token", "--manage", **settings).stdout.strip()
        headers = {"Authorization": f"Bearer {token}"}
        assert (
            await client.put(f"{first.url}/v1/documents/a", data=b"Words", headers=headers)
        ).status == 202
        assert thumbnailer("status", "a", **settings).returncode == 0 and is_running(data_dir)
        with psycopg.connect(PrivateCluster(data_dir).url) as connection:
            assert connection.execute("SHOW listen_addresses").fetchone() == ("",)
    finally:
        first.kill()  # which leaves the cluster running, for the next command to adopt

    second = await Service(["serve"], settings).started()
    try:
        link = r"Gallery: http://127.0.0.1:\d+/#token=(\S+)\n"
        printed = (await eventually(lambda: re.search(link, second.output)))[1]
        for bearer in token, printed:
            headers = {"Authorization": f"Bearer {bearer}"}
            assert (await client.get(f"{second.url}/v1/documents/a", headers=headers)).status == 200
    finally:
        assert await second.stop() == 0
    assert not is_running(data_dir)
    assert [stat.S_IMODE((data_dir / name).stat().st_mode) for name in ("secret", "postgres")] == [
        0o600,
        0o700,
    ]
