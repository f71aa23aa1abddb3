"""Settings for the Node.js that runs Playwright's driver, which takes them only from our
environment. The Python API leaves an application's environment alone."""

import os


def tune_driver() -> None:
    # Compiling Playwright again is a tenth of a cold cover. Node does without if it cannot write.
    if os.path.isabs(folder := os.path.expanduser("~/.cache/thumbnailer/node")):
        os.environ.setdefault("NODE_COMPILE_CACHE", folder)
    # It only passes on short commands, and so needs 20 MB less than it would take.
    os.environ.setdefault("NODE_OPTIONS", "--max-semi-space-size=1")
