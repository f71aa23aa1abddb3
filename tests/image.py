"""The built image, confined as compose.yaml confines a worker. scripts/check-image runs these."""

import json
import os
import subprocess
import uuid

import pytest

from fixtures import SAMPLES
from tests.support.documents import endless_pdf
from tests.support.installation import SECRET, signed
from tests.support.pictures import difference, opened
from tests.support.processes import ROOT, eventually

PODMAN = ["podman", "--runtime=runc", "--cgroup-manager=cgroupfs", "--events-backend=none"]
CONFINED = [
    *("--read-only", "--read-only-tmpfs=false", "--tmpfs=/tmp:noexec,mode=1777", "--cap-drop=ALL"),
    *("--security-opt=no-new-privileges", "--network=none"),
]
# Podman asks for higher limits by default than some hosts allow.
CONFINED += ["--ulimit=nofile=4096:4096", "--ulimit=nproc=4096:4096"]
# The container has no network, so its own Python posts the file.
POST = """import sys, http.client
server = http.client.HTTPConnection("127.0.0.1", 8080)
headers = {"Authorization": f"Bearer {sys.argv[1]}"}
server.request("POST", "/v1/render", sys.stdin.buffer.read(), headers)
sys.stdout.buffer.write(server.getresponse().read())"""
PROFILE = ROOT / "deploy/seccomp.json"
FILE_SETS = os.environ.get("IMAGE_FILE_SETS")
NOT_IN_A_CONTAINER = [
    # These need `mount`, which our seccomp profile denies.
    "test_no_lookups.py::test_no_name_is_looked_up",
    "test_decoder_isolation.py::test_decoder_reaches_nothing_and_still_draws[no Landlock",
    # With no network at all, WebRTC never finishes looking for addresses.
    "test_tab_isolation.py::test_no_request_reaches_another_listener",
    # This needs Node.js and our npm packages.
    "test_images.py::test_placeholder_decodes_with_the_reference_implementation",
]


def podman(*arguments):
    return subprocess.run([*PODMAN, *map(str, arguments)], capture_output=True, text=True)


def run(*arguments, profile=PROFILE):
    return podman("run", "--rm", *CONFINED, f"--security-opt=seccomp={profile}", *arguments)


def run_with_tests(*command, volumes=()):
    """Run a command in the image that has the tests' tools, with the project's tests mounted."""
    names = "tests", "fixtures", "docs", "scripts", "pyproject.toml", "package.json"
    mounted = [*(f"{ROOT / name}:/source/{name}" for name in names), *volumes]
    # Some tests build programs in /tmp and run them.
    confined = [each.replace("noexec", "exec") for each in CONFINED]
    return podman(
        *("run", "--rm", "--no-healthcheck", *confined, f"--security-opt=seccomp={PROFILE}"),
        *(f"--volume={volume}:ro" for volume in mounted),
        *("--workdir=/source", "thumbnailer-tests", *command),
    )


@pytest.fixture
def start(library, tmp_path):
    """Start a container that reaches the test's database through its socket."""
    names = []
    sockets = library.cluster.home
    sockets.chmod(0o711)

    def started(*command, **settings):
        names.append(f"thumbnailer-{uuid.uuid4().hex}")
        settings |= {"database_url": f"postgresql://postgres@/{library.name}?host=/database"}
        variables = [
            f"--env=THUMBNAILER_{name.upper()}={value}" for name, value in settings.items()
        ]
        result = podman(
            *("run", "--detach", f"--name={names[-1]}", *CONFINED, *variables),
            *(f"--security-opt=seccomp={PROFILE}", f"--volume={sockets}:/database"),
            *("thumbnailer", *command),
        )
        assert result.returncode == 0, result.stderr
        return names[-1]

    yield started
    for name in names:
        print(podman("logs", name).stderr)
        podman("rm", "--force", name)
    sockets.chmod(0o700)


def test_doctor_finds_the_sandbox_on():
    result = run("thumbnailer", "doctor")
    assert result.returncode == 0, result.stdout + result.stderr


async def test_render(with_libreoffice, tmp_path):
    tmp_path.chmod(0o777)
    volumes = f"--volume={SAMPLES}:/in:ro", f"--volume={tmp_path}:/out"
    result = run(*volumes, "thumbnailer", "render", "/in", "-o", "/out/")
    assert result.returncode == 0, result.stderr
    print(result.stdout)
    for sample in SAMPLES.iterdir():
        made = (tmp_path / f"{sample.name}.webp").read_bytes()
        assert difference(made, await with_libreoffice.render(sample)) < 2, sample.name


@pytest.mark.timeout(2 * 3600)
def test_rendering_tests_pass():
    left_out = [f"--deselect=tests/render/{name}" for name in NOT_IN_A_CONTAINER]
    result = run_with_tests("pytest", "-q", "-p", "no:cacheprovider", "tests/render", *left_out)
    assert result.returncode == 0, result.stdout + result.stderr


@pytest.mark.timeout(3600)
@pytest.mark.skipif(not FILE_SETS, reason="IMAGE_FILE_SETS does not name the sets of real files")
def test_sets_of_real_files_pass():
    sets = f"{os.path.abspath(FILE_SETS)}:/sets"
    result = run_with_tests("scripts/check-file-sets", "/sets", volumes=[sets])
    print(result.stdout)
    assert result.returncode == 0, result.stderr


def test_without_user_namespaces_it_refuses_and_names_the_fix(tmp_path):
    """As under Docker's default profile."""
    profile, new_user = json.loads(PROFILE.read_text()), 0x10000000
    flag = {"index": 0, "value": new_user, "valueTwo": new_user, "op": "SCMP_CMP_MASKED_EQ"}
    profile["syscalls"].append(
        {"names": ["clone", "unshare"], "action": "SCMP_ACT_ERRNO", "args": [flag]}
    )
    (tmp_path / "strict.json").write_text(json.dumps(profile))
    result = run(
        f"--volume={SAMPLES}:/in:ro",
        "thumbnailer",
        "render",
        "/in/report.pdf",
        profile=tmp_path / "strict.json",
    )
    assert result.returncode == 2 and "seccomp profile" in result.stderr


def test_without_landlock_it_names_the_fix_and_the_fix_works(tmp_path):
    profile = json.loads(PROFILE.read_text())
    profile["syscalls"].append({"names": ["landlock_create_ruleset"], "action": "SCMP_ACT_ERRNO"})
    (old_node := tmp_path / "old.json").write_text(json.dumps(profile))
    refused = run("thumbnailer", "doctor", profile=old_node)
    assert refused.returncode == 2 and "allow `mount`" in refused.stdout
    old_node.write_text(json.dumps(profile).replace('"mount", ', ""))
    confined = run("thumbnailer", "doctor", profile=old_node)
    assert confined.returncode == 0 and "confined by seccomp, namespaces\n" in confined.stdout


def test_not_root_no_build_tools_and_no_private_database():
    script = "id -u; for tool in npm node gcc make pip git; do command -v $tool; done"
    assert run("--entrypoint=sh", "thumbnailer", "-c", script).stdout == "10001\n"
    result = run("thumbnailer")
    assert result.returncode == 2 and "THUMBNAILER_DATABASE_URL" in result.stderr


async def test_serve_is_healthy(start, library):
    api = start("serve", "--no-worker", secret=library.settings["secret"])
    await eventually(lambda: podman("healthcheck", "run", api).returncode == 0)


async def test_stateless_server_draws_a_posted_file(start):
    server = start("serve", "--stateless", secret=SECRET)
    await eventually(lambda: podman("healthcheck", "run", server).returncode == 0)
    for name in "report.pdf", "letter.doc":
        command = [*PODMAN, "exec", "--interactive", server, "python", "-c", POST, signed()]
        answer = subprocess.run(command, input=(SAMPLES / name).read_bytes(), capture_output=True)
        assert opened(answer.stdout).height == 256, answer.stderr


async def test_worker_renders_and_stops_cleanly_in_mid_render(start, library):
    worker = start()
    for name in "report.pdf", "handbook.docx":
        library.submit(name, (SAMPLES / name).read_bytes())
        assert (await library.settled(name))["state"] == "ready"
    assert podman("healthcheck", "run", worker).returncode == 0

    library.submit("endless", endless_pdf())
    await library.reaches("endless", "processing")
    podman("stop", "--time=40", worker)
    assert podman("inspect", "--format={{.State.ExitCode}}", worker).stdout == "0\n"
    assert (library.status("endless")["state"], library.jobs()[-1]["state"]) == ("queued", "retry")
