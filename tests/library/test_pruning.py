"""`import --prune`, `--dry-run` and `--exclude`."""

import os
import shutil

import pytest

from tests.support.limits import WITHOUT_ROOT_POWERS
from tests.support.processes import eventually
from thumbnailer.library.exclusions import is_clutter, is_excluded

LISTABLE = pytest.mark.parametrize("store", ["folder", "s3"], indirect=True)
FOLDER = pytest.mark.parametrize("store", ["folder"], indirect=True)


@pytest.fixture
def run(library, store):
    def run(*options, prefix=".", address=store.address):
        return library.run("import", prefix, "--owner", "o", *options, source_store=address)

    return run


def ids(library):
    return {row["id"] for row in library.sql("TABLE thumbnailer.status")}


@LISTABLE
def test_keeping_up_with_a_store(library, store, run):
    kept = {"a", "b", "docs/c", "drafts/here"}
    clutter = {"docs/.DS_Store", "docs/~$report.docx", "Thumbs.db", "__MACOSX/docs/x"}
    for key in *kept, *clutter, "docs/gone", "drafts/gone", "docs/old.tmp":
        store.put(key, b"Words")
    assert run("--exclude", "*.tmp").stdout == "6 queued, 0 unchanged, 0 skipped.\n"
    library.submit_key("the application's", "docs/gone")
    store.delete("docs/gone"), store.delete("drafts/gone"), store.put("new", b"Words")

    options = "--prune", "--exclude", "drafts", "--exclude", "*.tmp"
    before = library.sql("TABLE thumbnailer.documents"), library.jobs()
    counts = "1 queued, 3 unchanged, 0 skipped, 1 removed, 1 vanished."
    assert run(*options, "--dry-run").stdout.splitlines() == [
        "new: would be queued.",
        "docs/gone: would be removed.",
        "docs/gone: would be marked as vanished.",
        counts,
        "This was a dry run: nothing was changed.",
    ]
    assert (library.sql("TABLE thumbnailer.documents"), library.jobs()) == before
    assert run(*options).stdout == f"{counts}\n"
    assert ids(library) == kept | {"new", "drafts/gone", "the application's"}
    assert library.status("the application's")["error_code"] == "source_missing"


@LISTABLE
def test_store_that_is_down_or_wrong_prunes_nothing(library, store, run):
    store.put("a", b"Words"), store.put("other/.DS_Store", b"x")
    run()
    store.stop()
    try:
        assert run("--prune", "--force").returncode == 2
    finally:
        store.start()
    wrong = run("--prune", address=f"{store.address}/other")
    assert wrong.returncode == 2 and "1 of the 1 imported files" in wrong.stderr
    run("--prune", "--force", "--exclude", "*")
    assert library.status("a")["state"] == "queued"


@FOLDER
async def test_folder_that_is_unreadable_or_unmounted_is_not_pruned(library, store, run):
    for key in "a", *(f"mount/{n}" for n in range(11)):
        store.put(key, b"Words")
    run()
    os.chmod(mount := f"{store.address}/mount", 0)
    arguments = "import", ".", "--owner", "o", "--prune", "--force"
    with library.proxy() as proxy:  # without root's powers, the socket is out of reach
        settings = {"source_store": store.address, "database_url": proxy.url}
        importing = library.launch(*arguments, wrapper=WITHOUT_ROOT_POWERS, **settings)
        await eventually(lambda: importing.process.poll() is not None)
    assert importing.process.returncode == 1 and len(ids(library)) == 12

    os.chmod(mount, 0o700), shutil.rmtree(mount), os.mkdir(mount)
    refused = run("--prune")
    assert refused.returncode == 2 and "--force" in refused.stderr and len(ids(library)) == 12
    assert run().stdout.endswith("11 vanished.\n")
    assert run("--prune", "--force").stdout.endswith("11 removed.\n") and ids(library) == {"a"}


def test_patterns():
    key = "2024/drafts/a [1].tmp"
    for pattern in "*.tmp", "drafts", "drafts/", "2024/drafts", "/2024", "./2024", "*/drafts/a*":
        assert is_excluded(key, [pattern]), pattern
    for pattern in "*.TMP", "draft", "/drafts", "drafts/a*", "", "/":
        assert not is_excluded(key, [pattern]), pattern
    assert is_clutter("a/THUMBS.DB") and is_clutter("a/._b.pdf") and is_clutter(".~lock.a.odt#")
    assert not any(map(is_clutter, [".gitignore", "a~$b.docx", "my thumbs.db", "~notes.txt"]))
