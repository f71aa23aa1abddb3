"""Prepares the decoders' template. It must run no vips operation: that starts threads, and a fork
would then deadlock."""

import os

from .child_channel import ChildChannel
from .confinement import Confinement, python_paths
from .fork_server_main import ChildProgram
from .protocol import Configure


def set_up(request: Configure) -> ChildProgram:
    os.environ["VIPS_DISC_THRESHOLD"] = "1000g"  # a decoder may write no temporary file
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # or NumPy would start threads in the template
    import magic  # noqa: F401 - it runs a program to find its library

    # A process with threads cannot enter a user namespace, so this precedes other libraries.
    confinement = Confinement(request, python_paths())
    from .decoder_main import serve

    def confine_and_serve(parent: ChildChannel) -> None:
        confinement.enter()
        serve(parent)

    return ChildProgram(confinement.layers, confine_and_serve)
