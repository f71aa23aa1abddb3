import json
import os
import signal
import subprocess

import pytest
from PIL import Image

from fixtures import SAMPLES
from tests.support import paged
from tests.support.documents import endless_pdf, slow_to_decode
from tests.support.pictures import BLUE, RED, colour_at, is_near, swatch
from tests.support.processes import COMMAND, descendants, eventually, is_running, thumbnailer
from thumbnailer.render.engines.scratch import sweep_scratch_folders


def files_in(folder):
    return sorted(str(path.relative_to(folder)) for path in folder.rglob("*") if path.is_file())


def test_one_bad_file_does_not_stop_a_batch(tmp_path):
    (tmp_path / "bad.pdf").write_bytes(b"%PDF-")
    inputs = ["bad.pdf", "absent", str(SAMPLES / "report.pdf")]
    run = thumbnailer(
        "render", "--json", "--size", 120, "--sheet", "all.png", *inputs, cwd=tmp_path
    )
    bad, absent, good = map(json.loads, run.stdout.splitlines())
    assert run.returncode == 1
    assert (bad["input"], bad["error"]["code"]) == ("bad.pdf", "corrupt")
    assert absent["error"]["code"] == "source_missing"
    assert good.pop("ms") > 0
    assert good == {
        "input": inputs[2],
        "output": "report.pdf.webp",
        "format": "pdf",
        "engine": "chromium",
        "pages": 3,
        "incomplete": False,
        "width": 85,
        "height": 120,
        "bytes": (tmp_path / "report.pdf.webp").stat().st_size,
    }
    assert Image.open(tmp_path / "all.png").width > 3 * 120


def test_folder_is_mirrored_and_a_second_run_changes_nothing(tmp_path):
    (tmp_path / "in/deep").mkdir(parents=True)
    for name in "in/a.png", "in/deep/b.png":
        (tmp_path / name).write_bytes(swatch(RED))
    for _ in range(2):
        assert (
            thumbnailer("render", "in", "-o", "in/out/", "--jobs", 2, cwd=tmp_path).returncode == 0
        )
        assert files_in(tmp_path / "in/out") == ["a.png.webp", "deep/b.png.webp"]


def test_no_output_overwrites_an_input_or_another_output(tmp_path):
    (tmp_path / "other").mkdir()
    inputs = {"a": swatch(RED), "other/a": swatch(BLUE), "a.webp": swatch(RED, format="WEBP")}
    for name, content in inputs.items():
        (tmp_path / name).write_bytes(content)
    run = thumbnailer("render", "--json", *inputs, cwd=tmp_path)
    outputs = [json.loads(line)["output"] for line in run.stdout.splitlines()]
    assert outputs == ["a.2.webp", "a.3.webp", "a.webp.webp"]
    assert is_near(colour_at((tmp_path / "a.3.webp").read_bytes()), BLUE)
    assert thumbnailer("render", "a.webp", "-o", "./a.webp", cwd=tmp_path).returncode == 2
    assert (tmp_path / "a.webp").read_bytes() == inputs["a.webp"]


def test_odd_names_stay_text(tmp_path):
    names = ["\x1b[2J[red]{x}<b>.png", "caf\udce9.png", "x" * 251 + ".png"]
    for name in names:
        (tmp_path / name).write_bytes(swatch(RED))
    run = thumbnailer("render", *names, "-o", "out/", "--sheet", "s.png", cwd=tmp_path)
    assert run.returncode == 0 and len(files_in(tmp_path / "out")) == 3
    assert "\\x1b[2J[red]{x}" in run.stdout


@pytest.mark.parametrize(
    ("arguments", "settings", "words"),
    [
        (["--size", 2049], {}, "--size"),
        (["b", "-o", "one.webp"], {}, "need a folder"),
        ([], {"timeout": "soon"}, "THUMBNAILER_TIMEOUT"),
        ([], {"max_pixel": 1}, "Did you mean THUMBNAILER_MAX_PIXELS"),
        ([], {"browser_path": "/absent"}, "THUMBNAILER_BROWSER_PATH"),
    ],
)
def test_bad_usage_or_setup(tmp_path, arguments, settings, words):
    run = thumbnailer("render", SAMPLES / "report.pdf", *arguments, cwd=tmp_path, **settings)
    assert run.returncode == 2 and words in run.stderr


def test_verbose_shows_stages(tmp_path):
    run = thumbnailer("render", "-v", SAMPLES / "report.pdf", "-o", "cover.webp", cwd=tmp_path)
    assert all(
        f"{word}: " in run.stderr for word in ("identify", "prepare", "context", "draw", "encode")
    )
    assert Image.open(tmp_path / "cover.webp").height == 256


def test_doctor():
    assert (healthy := thumbnailer("doctor")).returncode == 0, healthy.stdout
    unsafe = thumbnailer("doctor", browser_sandbox="false", libreoffice_path="none")
    assert unsafe.returncode == 2 and "FAIL  sandbox" in unsafe.stdout


@pytest.mark.parametrize("ending", ["Ctrl-C", "SIGTERM", "SIGKILL"])
async def test_no_process_outlives_the_command(tmp_path, ending):
    (tmp_path / "a.pdf").write_bytes(endless_pdf())
    (tmp_path / "b.jpg").write_bytes(slow_to_decode())
    command = [COMMAND, "render", "--jobs", "2", "a.pdf", "b.jpg"]
    with subprocess.Popen(command, cwd=tmp_path, process_group=0, stderr=subprocess.PIPE) as run:
        await eventually(lambda: descendants("--type=renderer", of=run.pid))
        started = descendants(of=run.pid)
        folder = next(
            process for process in started if "--remote-debugging-pipe" in process.cmdline()
        ).environ()["HOME"]
        if ending == "Ctrl-C":  # a terminal signals the whole group
            os.killpg(run.pid, signal.SIGINT)
        else:
            run.send_signal(getattr(signal, ending))
        run.wait(30)
        if ending == "SIGKILL":
            await eventually(lambda: not any(map(is_running, started)))
            sweep_scratch_folders()
        else:
            assert (run.returncode, run.stderr.read()) == (130, b"")
        assert not any(map(is_running, started)) and not os.path.exists(folder)


@pytest.mark.parametrize("has_home", [True, False])
def test_playwrights_compiled_code_is_kept_if_it_can_be(tmp_path, monkeypatch, has_home):
    monkeypatch.setenv("HOME", str(tmp_path) if has_home else os.devnull)
    assert thumbnailer("render", SAMPLES / "report.pdf", cwd=tmp_path).returncode == 0
    assert bool(files_in(tmp_path / ".cache/thumbnailer/node")) == has_home


@pytest.mark.parametrize(
    ("name", "format"), [("a.JPG", "JPEG"), ("a.jpeg", "JPEG"), ("a.Png", "PNG")]
)
def test_page_in_the_format_of_its_name(tmp_path, name, format):
    (tmp_path / "scan.tif").write_bytes(paged.tiff())
    assert thumbnailer("render", "scan.tif", "--page", 3, "-o", name, cwd=tmp_path).returncode == 0
    assert Image.open(tmp_path / name).format == format
    assert is_near(colour_at((tmp_path / name).read_bytes()), BLUE)


def test_page_past_the_end(tmp_path):
    run = thumbnailer("render", SAMPLES / "sunset.jpg", "--page", 2, cwd=tmp_path)
    assert run.returncode == 1 and "no_such_page" in run.stderr and not files_in(tmp_path)
