"""The first frame. Unlike us, it does not look on for one that shows something."""

import subprocess

from . import answer_each_line

FRAME = ["-frames:v", "1", "-vf", "scale=256:256:force_original_aspect_ratio=decrease"]


def render(path):
    command = ["ffmpeg", "-nostdin", "-i", path, *FRAME, "-f", "webp", "-"]
    subprocess.run(command, capture_output=True, check=True)


answer_each_line(render)
