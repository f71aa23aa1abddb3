import logging
import shutil
import sys
import tempfile

from preview_generator.manager import PreviewManager

from . import answer_each_line

logging.disable(logging.CRITICAL)


def render(path):
    cache = tempfile.mkdtemp(dir=sys.argv[1])  # or it would reuse the PDF that it converted to
    PreviewManager(cache).get_jpeg_preview(path, page=0, width=256, height=256)
    shutil.rmtree(cache)


answer_each_line(render)
