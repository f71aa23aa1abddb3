import shutil
import subprocess

from tests.support.processes import ROOT

SAYS_IF_LOCKED = """#!/bin/sh
flock --nonblock {lock} true && state=free || state=locked
echo "$(basename "$0") $* $state"
"""


def test_others_must_wait_for_the_set_up_but_not_for_the_command(tmp_path):
    for program in tmp_path / "scripts/set-up", tmp_path / ".venv/bin/thumbnailer":
        program.parent.mkdir(parents=True)
        program.write_text(SAYS_IF_LOCKED.format(lock=tmp_path / "requirements.lock"))
        program.chmod(0o755)
    said = subprocess.check_output([shutil.copy(ROOT / "run", tmp_path)], text=True)
    assert said.splitlines() == ["set-up serve locked", "thumbnailer serve free"]
