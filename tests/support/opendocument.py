"""Flat OpenDocument files."""

from .office import MAGENTA_HEX, RED_HEX

ODF = "urn:oasis:names:tc:opendocument:xmlns"
XMLNS = " ".join(
    [
        f'xmlns:{prefix}="{ODF}:{prefix}:1.0"'
        for prefix in ["office", "text", "style", "table", "script", "presentation"]
    ]
    + [f'xmlns:draw="{ODF}:drawing:1.0" xmlns:svg="{ODF}:svg-compatible:1.0"']
    + [f'xmlns:fo="{ODF}:xsl-fo-compatible:1.0" xmlns:xlink="http://www.w3.org/1999/xlink"']
    + ['xmlns:ooo="http://openoffice.org/2004/office"']
    + [f'xmlns:of="{ODF}:of:1.2"']
)
STYLES = "".join(
    f'<style:style style:name="{name}" style:family="paragraph"><style:text-properties '
    f'fo:color="#{colour}" fo:font-size="48pt"/></style:style>'
    for name, colour in [("red", RED_HEX), ("magenta", MAGENTA_HEX)]
)
SHOWN, HIDDEN = (
    f'<text:p text:style-name="{colour}">████████</text:p>' for colour in ("red", "magenta")
)


def flat(body, scripts="", kind="text"):
    return (
        f'<?xml version="1.0"?><office:document {XMLNS} office:version="1.2" '
        f'office:mimetype="application/vnd.oasis.opendocument.{kind}">{scripts}'
        f"<office:styles>{STYLES}</office:styles>"
        f"<office:body><office:{kind}>{body}</office:{kind}></office:body></office:document>"
    ).encode()


def one_long_cell(paragraphs):
    """A text that LibreOffice must read whole, because we never cut inside a cell."""
    cell = f"<table:table-cell>{'<text:p>a</text:p>' * paragraphs}</table:table-cell>"
    row = f"<table:table-column/><table:table-row>{cell}</table:table-row>"
    return flat(f"<table:table>{row}</table:table>")


def sheet_of_ones(rows, columns):
    """A few bytes, however large LibreOffice finds it."""
    cell = f'table:number-columns-repeated="{columns}" office:value-type="float" office:value="1"'
    row = f'<table:table-row table:number-rows-repeated="{rows}"><table:table-cell {cell}/>'
    table = f'<table:table table:name="a">{row}</table:table-row></table:table>'
    return flat(table, kind="spreadsheet")
