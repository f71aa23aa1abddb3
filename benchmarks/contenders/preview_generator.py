import logging
import shutil
import sys
import tempfile

from preview_generator.manager import PreviewManager

from . import answer_each_line

logging.disable(logging.CRITICAL)


def render(line):
    """The line is a path, which a page and a size may follow, each after a tab."""
    path, page, size = [*line.split("\t"), 1, 256][:3]
    cache = tempfile.mkdtemp(dir=sys.argv[1])  # or it would reuse the PDF that it converted to
    PreviewManager(cache).get_jpeg_preview(
        path, page=int(page) - 1, width=int(size), height=int(size)
    )
    shutil.rmtree(cache)


answer_each_line(render)
