"""`thumbnailer doctor`: can this machine draw true covers, safely?"""

import asyncio
import shutil
from collections.abc import Awaitable, Callable
from dataclasses import replace

from ..render import Renderer, RenderError, RenderOptions, SetupError
from ..render.browser.discovery import find_browser
from ..render.browser.session import ENGINES, SAMPLES, Session
from ..render.parser_process import ParserProcess
from .running import BAD_USAGE

# A family, and the Debian package that has it.
FONTS = {
    "Liberation Sans": "fonts-liberation2",
    "Carlito": "fonts-crosextra-carlito",
    "Caladea": "fonts-crosextra-caladea",
    "Noto Sans": "fonts-noto-core",
    "Noto Sans Mono": "fonts-noto-mono",
    "Noto Sans CJK JP": "fonts-noto-cjk",
    "Noto Color Emoji": "fonts-noto-color-emoji",
}


async def examine(options: RenderOptions) -> int:
    checks: dict[str, Callable[[RenderOptions], Awaitable[str]]] = {
        "browser": _browser,
        "sandbox": _sandbox,
        "fonts": _fonts,
        "libmagic": _libmagic,
        "images": _images,
    }
    exit_code = 0
    for name, check in checks.items():
        try:
            print(f"ok    {name}: {await check(replace(options, keep_warm=False))}")
        except RenderError as error:
            print(f"FAIL  {name}: {error.message}\n{error.detail}".rstrip())
            exit_code = BAD_USAGE
    return exit_code


async def _browser(options: RenderOptions) -> str:
    async with Renderer(options) as renderer:
        for engine in ENGINES:
            await renderer.render(SAMPLES / f"sample.{engine}")
    return f"{find_browser(options.browser_path)} drew {', '.join(ENGINES)}"


async def _sandbox(options: RenderOptions) -> str:
    if not options.browser_sandbox:
        raise SetupError("THUMBNAILER_BROWSER_SANDBOX turns it off.")
    session = Session(options)
    try:
        await session.start()
        await session.take("pdf")
        is_sandboxed = await session.chromium.is_sandboxed()
    except SetupError:
        raise SetupError("Not tested, because the browser does not start.") from None
    finally:
        await session.close()
    if is_sandboxed is None:
        return "requested; only Linux lets us verify it"
    if not is_sandboxed:
        raise SetupError("Pages run with no more confinement than the browser itself.")
    return "pages run in their own namespaces, behind a system call filter"


async def _fonts(_: RenderOptions) -> str:
    if not shutil.which("fc-list"):
        raise SetupError("Fontconfig is missing. Install fontconfig.")
    listing = await asyncio.create_subprocess_exec(
        "fc-list", "--format=%{family[0]}\n", stdout=asyncio.subprocess.PIPE
    )
    installed = (await listing.communicate())[0].decode(errors="replace").splitlines()
    if missing := [package for family, package in FONTS.items() if family not in installed]:
        raise SetupError(f"Text would be laid out wrongly. Install {' '.join(missing)}.")
    return ", ".join(FONTS)


async def _libmagic(_: RenderOptions) -> str:
    try:
        import magic
    except ImportError:
        raise SetupError("It is missing. Install libmagic1.") from None
    return f"version {magic.version() / 100:.2f}"  # type: ignore[no-untyped-call]


async def _images(options: RenderOptions) -> str:
    parser = ParserProcess(options)
    try:
        await parser.start()
    finally:
        await parser.stop()
    kept_from = ", ".join(parser.restrictions) or "nothing, as this kernel has no Landlock"
    return f"the image process starts, and is kept from {kept_from}"
