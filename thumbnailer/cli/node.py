"""Settings for the Node.js that runs Playwright's driver.

It takes them only from our environment. So the commands set them, and the Python API does not,
because there the environment is the application's.
"""

import os


def tune_driver() -> None:
    # Compiling Playwright takes a tenth of the time of a cold cover, so Node caches the result. If
    # it cannot write to this folder, it runs without a cache.
    if os.path.isabs(folder := os.path.expanduser("~/.cache/thumbnailer/node")):
        os.environ.setdefault("NODE_COMPILE_CACHE", folder)
    # The driver only passes on short commands, so a smaller heap is enough. This saves 20 MB.
    os.environ.setdefault("NODE_OPTIONS", "--max-semi-space-size=1")
