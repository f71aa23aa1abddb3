"""Prepares the decoders' template. It must run no vips operation: that starts threads, and a fork
would then deadlock."""

import os

from .child_end import ChildEnd
from .confinement import Confinement, python_paths
from .orders import SetUp
from .template_main import Role


def set_up(order: SetUp) -> Role:
    os.environ["VIPS_DISC_THRESHOLD"] = "1000g"  # a decoder may write no temporary file
    os.environ["OPENBLAS_NUM_THREADS"] = "1"  # or NumPy would start threads in the template
    import magic  # noqa: F401 - it runs a program to find its library

    # A process with threads cannot enter a user namespace, so this precedes other libraries.
    confinement = Confinement(order, python_paths())
    from .decoder_main import serve

    def confine_and_serve(service: ChildEnd) -> None:
        confinement.enter()
        serve(service)

    return Role(confinement.layers, confine_and_serve)
