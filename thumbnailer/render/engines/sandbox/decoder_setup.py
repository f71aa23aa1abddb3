"""Prepares the decoders' fork server.

It must run no vips operation. That would start threads, and a fork would then deadlock.
"""

import os

from .child_channel import ChildChannel
from .confinement import Confinement, python_paths
from .fork_server_main import ChildProgram
from .protocol import Configure

# Libraries start a thread for each core. On a large server, their stacks would use up the memory
# limit.
THREADS = min(os.cpu_count() or 1, 4)


def set_up(request: Configure) -> ChildProgram:
    # Otherwise vips would write large images to temporary files, which a decoder may not do.
    os.environ["VIPS_DISC_THRESHOLD"] = "1000g"
    # Otherwise NumPy would start threads in the fork server.
    os.environ["OPENBLAS_NUM_THREADS"] = "1"
    for variable in "OMP_NUM_THREADS", "VIPS_CONCURRENCY":
        os.environ[variable] = str(THREADS)
    import magic  # noqa: F401 - it runs a program to find its library

    # A process with threads cannot enter a user namespace, so this comes before other libraries
    # load.
    confinement = Confinement(request, python_paths())
    from .decoder_main import serve

    def confine_and_serve(parent: ChildChannel) -> None:
        confinement.enter()
        serve(parent)

    return ChildProgram(confinement.layers, confine_and_serve)
