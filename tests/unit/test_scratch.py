import subprocess
import sys
import tempfile

import pytest

from thumbnailer.render.engines import scratch
from thumbnailer.render.engines.scratch import ScratchFolder, sweep_scratch_folders

HOLD = f"""
from {scratch.__name__} import ScratchFolder
folder = ScratchFolder("converter")
(folder.path / "document.doc").write_text("private")
print(flush=True)
input()"""


@pytest.fixture(autouse=True)
def tmpdir_of_its_own(tmp_path, monkeypatch):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))


def test_only_a_dead_processs_folder_is_swept(tmp_path):
    ours = ScratchFolder("browser")
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", HOLD], **pipes) as other:
        other.stdout.readline()
        sweep_scratch_folders()
        assert len(list(tmp_path.iterdir())) == 2 and list(tmp_path.rglob("document.doc"))
        other.kill()
    sweep_scratch_folders()
    assert list(tmp_path.iterdir()) == [ours.path]
    ours.remove()
    assert list(tmp_path.iterdir()) == []


def test_sweep_follows_no_link_and_takes_nothing_else(tmp_path):
    (tmp_path / "thumbnailer-data").mkdir()
    (tmp_path / "thumbnailer-data/kept").touch()
    (tmp_path / "thumbnailer-link.scratch").symlink_to("thumbnailer-data")
    sweep_scratch_folders()
    assert (tmp_path / "thumbnailer-data/kept").exists()


def test_folder_that_is_swept_before_it_is_locked_is_made_again(monkeypatch):
    make, made = tempfile.mkdtemp, []

    def make_and_sweep_once(*arguments):
        made.append(make(*arguments))
        if len(made) == 1:
            sweep_scratch_folders()
        return made[-1]

    monkeypatch.setattr(tempfile, "mkdtemp", make_and_sweep_once)
    folder = ScratchFolder("browser")
    assert len(made) == 2 and folder.path.is_dir()
    folder.remove()
