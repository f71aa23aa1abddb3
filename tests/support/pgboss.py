"""Real releases of pg-boss, run by Node."""

import json
import subprocess
from contextlib import contextmanager

from .processes import NODE, ROOT

RELEASES = ["pg-boss-oldest", "pg-boss", "pg-boss-newest"]


@contextmanager
def pg_boss(release, url, **options):
    """Yield a function that calls its methods."""
    command = [NODE, ROOT / "tests/node/boss.js", release, url, json.dumps(options)]
    with subprocess.Popen(
        command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True
    ) as node:

        def call(*arguments):
            print(json.dumps(arguments), file=node.stdin, flush=True)
            return json.loads(node.stdout.readline())

        assert call("errors") == []
        yield call
        assert call("errors") == []


def construction_plan(release):
    """The SQL with which that release installs itself."""
    code = f"console.log((await import('{release}')).getConstructionPlans('pgboss'))"
    command = [NODE, "--input-type=module", "-e", code]
    return subprocess.check_output(command, cwd=ROOT / "tests/node", text=True)
