import asyncio

from thumbnailer.render import Renderer

from . import answer_each_line

with asyncio.Runner() as runner:
    renderer = Renderer()
    answer_each_line(lambda path: runner.get_loop().run_until_complete(renderer.render(path)))
    runner.run(renderer.close())
