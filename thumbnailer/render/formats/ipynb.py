"""A Jupyter notebook's cells, with their saved output."""

import base64
import html
import json
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice
from typing import Any

from pygments import highlight
from pygments.formatters.html import HtmlFormatter
from pygments.lexers.python import PythonLexer

from ..errors import ErrorCode, RenderError
from ..toolkit.damage import Damaged, decoding
from ..toolkit.document import Document
from ..toolkit.input_file import InputFile
from ..toolkit.markdown import PARSER
from ..toolkit.open_elements import closed
from ..toolkit.page_image import PageImage
from ..toolkit.paging import Paperless, Section
from ..toolkit.plain_text import TERMINAL_CODES
from ..toolkit.web_page import WebPage, Window, take_screenshot
from ..toolkit.web_pages import web_pages

NOTEBOOK_START = re.compile(
    r'\s*\{.*?("cells"\s*:\s*\[\s*\{.*?"cell_type"|"nbformat"\s*:\s*\d)', re.DOTALL
)
CELLS, NEXT = re.compile(r'"cells"\s*:\s*\[\s*'), re.compile(r"\s*(,\s*(?=\S)|(?=\]))")
# A thumbnail has room for less than this.
MAX_CELLS, MAX_LINES, MAX_CHARACTERS = 16, 30, 4000
MAX_MARKUP_CHARACTERS = 48 * 2**20
INTERACTIVE = "[Interactive output, which only Jupyter can show]"
FIRST_READ_BYTES = 2**22
WIDTH, HEIGHT = 680, 880
LEXER = PythonLexer()
FORMATTER: Any = HtmlFormatter(style="friendly")
STYLE = f"""<!doctype html><style>{FORMATTER.get_style_defs()}
body {{ margin: 0; padding: 14px 26px; border-top: 10px solid #f37726; color: #1f2328;
  font: 17px/1.45 "Noto Sans", sans-serif; overflow-wrap: break-word }}
h1, h2, h3 {{ line-height: 1.2; margin: 14px 0 }} img {{ max-width: 100% }}
pre {{ font: 15px/1.4 "Noto Sans Mono", monospace; margin: 0; overflow: auto }}
.highlight {{ background: #f3f5f7; border-left: 5px solid #4f8fd0; padding: 9px 12px;
  margin: 12px 0 }}
.output {{ margin: 8px 0 8px 17px; overflow: auto }}
table {{ border-collapse: collapse; border: 0; font-size: 14px }}
td, th {{ padding: 4px 10px; border: 0; border-bottom: 1px solid #d7dce3 }}</style><body>"""

Shown = Callable[[Any], str]
"""It gives what to show of a text, which a notebook may keep as a list of lines."""


def recognises(file: InputFile) -> bool:
    text = (file.text or "").lstrip("\ufeff")
    return bool(NOTEBOOK_START.match(text)) or (
        file.extension == ".ipynb" and text.lstrip().startswith("{")
    )


def open(file: InputFile) -> Document:
    return Paperless(file, _thumbnail, _sections)


def _thumbnail(file: InputFile) -> PageImage:
    page = _web_page(islice(_cells(file), MAX_CELLS), _top)
    return take_screenshot(file, page, Window(WIDTH, HEIGHT, WIDTH))


def _sections(file: InputFile) -> list[Section]:
    return [web_pages(file, _web_page(_cells(file), _joined))]


def _web_page(cells: Iterator[Any], shown: Shown) -> WebPage:
    pieces, length = [], 0
    with decoding():  # A cell can be any JSON at all.
        while length < MAX_MARKUP_CHARACTERS and (cell := next(cells, None)) is not None:
            pieces.append(_cell(cell, shown))
            length += len(pieces[-1])
    if not length:
        raise RenderError(ErrorCode.EMPTY, "The notebook has no cells with content.")
    return WebPage(STYLE + "".join(pieces), has_more=length >= MAX_MARKUP_CHARACTERS)


def _cells(file: InputFile) -> Iterator[Any]:
    """Read no further than they are wanted, as a notebook can be hundreds of megabytes."""
    position = 0
    for size in file.growing_sizes(FIRST_READ_BYTES):
        text = file.rewound().read(size).decode(errors="replace")
        position = position or (start.end() if (start := CELLS.search(text)) else 0)
        with suppress(ValueError):
            while position and text[position : position + 1] != "]":
                cell, end = json.JSONDecoder().raw_decode(text, position)
                if not (gap := NEXT.match(text, end)):
                    break
                position = gap.end()
                yield cell
            if position and text[position : position + 1] == "]":
                return
    raise Damaged("its list of cells is missing or cut short")


def _cell(cell: Any, shown: Shown) -> str:
    source = shown(cell.get("source") or cell.get("input"))
    if cell.get("cell_type") == "raw":
        return f"<pre>{html.escape(source)}</pre>"
    if cell.get("cell_type") == "heading":
        source = f"# {source}"
    if cell.get("cell_type") != "code":
        for name, forms in cell.get("attachments", {}).items():
            source = source.replace(f"attachment:{name}", _picture_address(forms))
        return closed(PARSER.render(source))
    hidden = cell.get("metadata", {}).get("jupyter", {})
    is_shown = source.strip() and not hidden.get("source_hidden")
    outputs = (
        f'<div class="output">{_output(output, shown)}</div>'
        for output in ([] if hidden.get("outputs_hidden") else cell.get("outputs", []))
    )
    return (highlight(source, LEXER, FORMATTER) if is_shown else "") + "".join(outputs)


def _output(output: Any, shown: Shown) -> str:
    forms = output.get("data") or {f"image/{kind}": output.get(kind) for kind in ("png", "jpeg")}
    if address := _picture_address(forms):
        return f'<img src="{html.escape(address)}">'
    markup = "".join(forms.get("text/html", ""))
    if markup and ("<table" in markup or "<script" not in markup):
        return closed(markup)
    if markdown := shown(forms.get("text/markdown")):
        return closed(PARSER.render(markdown))
    summary = output.get("ename") and f"{output['ename']}: {output.get('evalue')}"
    error = "\n".join(output.get("traceback", [])) or summary
    # Beside LaTeX, the plain form is often only the name of a Python class.
    plain = shown(forms.get("text/plain"))
    if plain.startswith("<IPython."):
        plain = shown(forms.get("text/latex")) or plain
    text = shown(
        output.get("text") or plain or error or (INTERACTIVE if output.get("data") else "")
    )
    return f"<pre>{html.escape(TERMINAL_CODES.sub('', text))}</pre>"


def _picture_address(forms: Any) -> str:
    for kind in "image/png", "image/jpeg", "image/gif", "image/svg+xml":
        if content := "".join(forms.get(kind) or ""):
            encoded = base64.b64encode(content.encode()).decode() if "svg" in kind else content
            return f"data:{kind};base64,{''.join(encoded.split())}"
    return ""


def _joined(lines: Any) -> str:
    return "".join(lines or "")


def _top(lines: Any) -> str:
    return "\n".join(_joined(lines)[:MAX_CHARACTERS].split("\n")[:MAX_LINES])
