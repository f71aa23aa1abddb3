import os

import pytest
from hypothesis import settings

from thumbnailer.render import Renderer

settings.register_profile("seeded", derandomize=True, max_examples=60, deadline=None, database=None)
settings.load_profile("seeded")

# A developer's own settings must not reach the commands that the tests start.
for name in [name for name in os.environ if name.startswith("THUMBNAILER_")]:
    if name != "THUMBNAILER_BROWSER_PATH":
        del os.environ[name]


@pytest.fixture(scope="module")
async def renderer():
    async with Renderer() as shared:
        yield shared
