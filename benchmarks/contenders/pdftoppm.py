import subprocess

from . import answer_each_line

FIRST_PAGE = ["pdftoppm", "-png", "-f", "1", "-l", "1", "-scale-to", "256"]

answer_each_line(lambda path: subprocess.run([*FIRST_PAGE, path], capture_output=True, check=True))
