"""Workarounds for Word's own markup."""

from copy import deepcopy

from lxml import etree

from ....toolkit.xml import attribute, is_inside, is_on, local_name
from ..fields import Field, fields_in
from .part import Part, parse_own_xml, replace

SINGLE_SPACING = 240
THIN_BREAK = (
    '<w:p><w:pPr><w:pageBreakBefore/><w:spacing w:before="0" w:after="0" w:line="1" '
    'w:lineRule="exact"/></w:pPr></w:p>'
)


def drop_comments(part: Part) -> None:
    """The engine ignores text that follows a comment. Parsing the part has removed those."""
    part.package.file.workarounds.use("XML comments")


def anchor_split_tables(part: Part) -> None:
    """The engine moves a table that is placed against the page to the next page, where Word split
    it. It does split one that is placed against the text.
    """
    for place in part.all("tblpPr"):
        table = next(place.iterancestors("{*}tbl"), place)
        is_split = table.find(".//{*}lastRenderedPageBreak") is not None
        if is_split and attribute(place, "vertAnchor") != "text":
            namespace = f"{{{etree.QName(place).namespace}}}"
            place.attrib.pop(f"{namespace}tblpYSpec", None)
            place.attrib.update({f"{namespace}vertAnchor": "text", f"{namespace}tblpY": "1"})


def unwrap_custom_xml(part: Part) -> None:
    """The engine skips these wrappers, along with the paragraphs, rows or cells that they hold."""
    for wrapper in part.all("customXml"):
        replace(wrapper, *(child for child in wrapper if local_name(child) != "customXmlPr"))


def unwrap_directions(part: Part) -> None:
    """The engine skips the runs inside these, which Word puts around pasted right-to-left text."""
    for wrapper in part.all("dir", "bdo"):
        replace(wrapper, *wrapper)


def single_space_charts(part: Part) -> None:
    """The engine multiplies a chart's height by its paragraph's line spacing. Word does not."""
    for chart in part.root.iterfind(".//{*}inline/{*}graphic/{*}graphicData/{*}chart"):
        paragraph = next(chart.iterancestors("{*}p"), None)
        if paragraph is None or "".join(paragraph.itertext("{*}t")).strip():
            continue
        if (properties := paragraph.find("{*}pPr")) is None:
            paragraph.insert(0, properties := parse_own_xml("<w:pPr/>"))
        if (spacing := properties.find("{*}spacing")) is None:
            properties.append(spacing := parse_own_xml("<w:spacing/>"))
        if attribute(spacing, "lineRule", "auto") == "auto":
            namespace = f"{{{etree.QName(spacing).namespace}}}"
            spacing.set(f"{namespace}lineRule", "auto")
            spacing.set(f"{namespace}line", str(SINGLE_SPACING))


def unwrap_insertions(part: Part) -> None:
    """The engine leaves out what was inserted into an equation under Track Changes."""
    for insertion in part.all("ins"):
        if is_inside(insertion, "oMath") and len(insertion):
            replace(insertion, *insertion)


def break_before_rows(part: Part) -> None:
    """The engine ignores "page break before" in a row's first cell. We split the table there."""
    for switch in part.root.findall(".//{*}tr/{*}tc[1]/{*}p[1]/{*}pPr/{*}pageBreakBefore"):
        row = next(switch.iterancestors("{*}tr"))
        table = row.getparent()
        if not is_on(switch) or table is None or is_inside(table, "tc", "txbxContent"):
            continue
        if earlier := list(row.itersiblings("{*}tr", preceding=True))[::-1]:
            table.addprevious(start := table.makeelement(table.tag))
            start.extend(deepcopy(each) for each in table.iterchildren("{*}tblPr", "{*}tblGrid"))
            start.extend(earlier)
            for heading in earlier:
                if is_on(heading.find("{*}trPr/{*}tblHeader")):
                    row.addprevious(copy := deepcopy(heading))
                    etree.strip_elements(copy, "{*}bookmarkStart", "{*}bookmarkEnd")
        table.addprevious(parse_own_xml(THIN_BREAK))


def blank_calculated_fields(part: Part) -> None:
    """The engine would show the saved result of these on every page, where each has its own."""
    for field in list(fields_in(part.root)):
        has_picture = field.name == "PAGE" and "\\#" in field.text
        is_calculated = field.name in ("IF", "=") and _uses_page(field)
        if has_picture or is_calculated or field.name == "SECTIONPAGES":
            field.blank()
            part.package.file.lose("missing", share=0)


def _uses_page(field: Field) -> bool:
    return any(inner.name == "PAGE" or _uses_page(inner) for inner in field.inner)
