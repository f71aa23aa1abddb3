"""`thumbnailer explain`."""

from dataclasses import replace

from ..errors import ThumbnailerError
from ..library import reports
from ..library.migrate import Migrate
from ..library.originals import Download
from ..render import Renderer
from ..services import open_services
from ..settings import Settings
from .admin import no_such_document
from .running import FAILED, terminal_safe
from .status import print_fields


async def explain_document(url: str, settings: Settings, id: str, page: int | None) -> int:
    options = replace(settings.render_options(), keep_warm=False)
    async with open_services(url, settings, Migrate.IF_EMPTY) as services:
        pool = services.pool
        if not (stored := await reports.document(pool, id)):
            return no_such_document(id)
        print_fields(stored)
        print("\nRendering it now:")
        try:
            if (owner := stored["owner"]) and not await services.access.viewable(
                owner, [id], "thumbnail"
            ):
                print("Its owner may not view it, so it is rendered only when a viewer asks.")
            original = await Download(pool, services.store, id, stored["source_key"]).open()
            async with Renderer(options) as renderer:
                image = await renderer.render(original, stored["name"], page=page, trace=_trace)
        except ThumbnailerError as error:
            print()
            found = {"format": error.format, "fault": error.fault, "cause": error.cause or None}
            print_fields({"result": error.code, "message": error.message} | found)
            return FAILED
    print()
    facts = {name: getattr(image, name) for name in ("format", "engine", "pages", "incomplete")}
    print_fields({"result": "ok", "size": f"{image.width}x{image.height}"} | facts)
    return 0


def _trace(text: str) -> None:
    for line in text.splitlines():
        print(terminal_safe(line))
