import pyvips

from thumbnailer.render.toolkit.encoding import EFFORT, QUALITY

from . import answer_each_line

pyvips.cache_set_max(0)  # or a file's second turn would be free


def render(path):
    pyvips.Image.thumbnail(path, 256, size="down").webpsave_buffer(
        Q=QUALITY, effort=EFFORT, keep="none"
    )


answer_each_line(render)
