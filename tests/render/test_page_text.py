"""A page's text has all that can be read on it, in reading order, and nothing else."""

import io
import json
from email.message import EmailMessage

import pytest
from PIL import Image, ImageDraw, ImageFont
from reportlab.lib.utils import ImageReader
from reportlab.pdfgen.canvas import Canvas

from fixtures import SAMPLES
from fixtures.legacy import converted
from tests.support import office
from tests.support.pictures import BLUE, RED, opened, swatch
from thumbnailer.render.messages import MAX_LETTERS

LEFT = [f"Left column, line number {number} of the prose" for number in range(8)]
RIGHT = [line.replace("Left", "Right") for line in LEFT]
HEBREW, ARABIC, JAPANESE = "שלום עולם גדול", "مرحبا بكم في العالم", "縦書きの文章です"


async def text_of(renderer, content, name="", number=1):
    async with renderer.open(content, name) as document:
        return await document.text(number)


async def lines_of(*arguments):
    return [line["text"] for line in (await text_of(*arguments))["lines"]]


def pdf(draw, rotation=0):
    canvas = Canvas(buffer := io.BytesIO(), (600, 600))
    canvas.setPageRotation(rotation)
    draw(canvas)
    canvas.showPage(), canvas.save()
    return buffer.getvalue()


def secret(canvas, colour="black", size=12, x=100, **more):
    canvas.setFillColor(colour)
    canvas.setFontSize(size)
    canvas.drawString(x, 300, "Secret", **more)


def box(canvas, colour="black", alpha=1, height=16):
    canvas.setFillColor(colour, alpha)
    canvas.rect(98, 296, 60, height, stroke=0, fill=1)


def clip(canvas):
    (path := canvas.beginPath()).rect(0, 0, 50, 50)
    canvas.clipPath(path, stroke=0)


def cover(canvas, picture):
    canvas.drawImage(ImageReader(picture), 90, 280, 100, 50)


HIDDEN_IN_PDF = {
    "under a black box": lambda c: (secret(c), box(c)),
    "under a box that its tops peep over": lambda c: (secret(c), box(c, height=11)),
    "under a box that is nearly opaque": lambda c: (secret(c), box(c, alpha=0.97)),
    "black on black": lambda c: (box(c), secret(c)),
    "white on white": lambda c: secret(c, "white"),
    "transparent": lambda c: (c.setFillAlpha(0), c.drawString(100, 300, "Secret")),
    "under a picture": lambda c: (secret(c), cover(c, Image.effect_noise((80, 40), 60))),
    "clipped": lambda c: (clip(c), secret(c)),
    "off the page": lambda c: secret(c, x=700),
    "too small to read": lambda c: secret(c, size=1),
    "unpainted on paper": lambda c: secret(c, mode=3),
    "unpainted on a photo": lambda c: (
        cover(c, Image.effect_noise((80, 40), 60)),
        secret(c, mode=3),
    ),
}
HIDDEN_IN_HTML = [
    *(
        f'<div style="{style}">Secret</div>'
        for style in (
            *(
                "display: none",
                "visibility: hidden",
                "opacity: 0",
                "color: white",
                "font-size: 1px",
            ),
            *("background: black", "height: 0; overflow: hidden", "text-indent: -9999px"),
            *("filter: blur(3px)", "-webkit-text-security: disc", "clip-path: inset(50%)"),
        )
    ),
    '<div>Secret</div><div style="position: relative; top: -30px; height: 40px; background: red">',
    "<details><summary></summary>Secret</details><!-- Secret --><img alt='' title=Secret>",
]


@pytest.mark.parametrize("case", HIDDEN_IN_PDF)
async def test_hidden_in_a_pdf(renderer, case):
    content = pdf(lambda c: (c.drawString(100, 330, "Shown"), HIDDEN_IN_PDF[case](c)))
    assert await lines_of(renderer, content) == ["Shown"]


async def test_hidden_in_a_web_page(renderer):
    for markup in HIDDEN_IN_HTML:
        content = f"<!doctype html><p>Shown</p><br>{markup}".encode()
        assert await lines_of(renderer, content, "a.html") == ["Shown"], markup


async def test_label_on_a_black_box_does_not_vouch_for_what_is_under_it(renderer):
    def draw(canvas):
        canvas.drawString(40, 300, "Paid to Mr Wxyzwxyzw    in May")
        box(canvas)
        canvas.setFillColor("white")
        canvas.drawString(100, 300, "REMOVED")

    words = " ".join(await lines_of(renderer, pdf(draw)))
    assert "REMOVED" in words and "Paid to Mr" in words and not set("xz") & set(words)


async def test_text_in_a_watermark_and_text_painted_twice_are_each_given_once(renderer):
    def draw(canvas):
        canvas.setFillGray(0.8), canvas.setFontSize(90)
        canvas.drawString(90, 280, "DRAFT")
        canvas.setFillGray(0), canvas.setFontSize(12)
        for x in 100, 100.3:
            canvas.drawString(x, 300, "Bold words lie on the mark")

    assert sorted(await lines_of(renderer, pdf(draw))) == ["Bold words lie on the mark", "DRAFT"]


async def test_hidden_in_office_files(with_libreoffice):
    def run(text, look=""):
        return office.in_run(f"<w:rPr>{look}</w:rPr><w:t>{text}</w:t>")

    def fill(book):
        sheet, hidden = book.add_worksheet("Shown"), book.add_worksheet("Secret")
        hidden.write(0, 0, "Secret"), hidden.hide()
        sheet.write(0, 0, "Secret", book.add_format({"font_color": "white"}))
        sheet.write(1, 0, "Secret"), sheet.set_row(1, options={"hidden": True})
        sheet.write(2, 0, "Secret", book.add_format({"num_format": ";;;"}))
        sheet.write(4, 0, "Secret"), sheet.write(9, 0, "Shown")
        sheet.insert_image(3, 0, "a.png", {"image_data": io.BytesIO(swatch(BLUE, (90, 70)))})

    looks = '<w:color w:val="FFFFFF"/>', "<w:vanish/>"
    looks += ('<w:color w:val="000000"/><w:highlight w:val="black"/>',)
    deleted = (
        '<w:p><w:del w:id="1" w:author="a"><w:r><w:delText>Secret</w:delText></w:r></w:del></w:p>'
    )
    word = office.word(run("Shown") + deleted + "".join(run("Secret", look) for look in looks))
    red = '<a:solidFill><a:srgbClr val="FF0000"/></a:solidFill>'
    text = "<p:txBody><a:bodyPr/><a:p><a:r><a:t>{}</a:t></a:r></a:p></p:txBody>"
    slide = office.slide(
        "".join(office.slide_shape(red, text.format(t)) for t in ("Covered", "Shown"))
    )
    files = [word, slide, office.workbook(fill)]
    files += [converted(word, "docx", "doc"), converted(slide, "pptx", "odp")]
    files += [converted(files[2], "xlsx", "xls")]
    for index, content in enumerate(files):
        words = {
            word for line in await lines_of(with_libreoffice, content) for word in line.split()
        }
        assert {word for word in words if len(word) > 2} == {"Shown"}, index


async def test_hidden_in_mail(renderer):
    message = "From a@example.com Mon Jan  1 00:00:00 2024\nFrom: a@example.com\n{}\n\n{}\n\n"
    mailbox = message.format("X-Status: D\nSubject: Secret", "Secret")
    mailbox += message.format("Bcc: Secret <b@example.com>\nSubject: Shown", "Words")
    words = " ".join(await lines_of(renderer, mailbox.encode(), "a.mbox"))
    assert "Shown" in words and "Secret" not in words


async def test_scan_has_its_own_words_where_there_is_ink(renderer):
    scan = Image.new("L", (1200, 1200), 235)
    pen, font = ImageDraw.Draw(scan), ImageFont.load_default(40)
    for top, word in (200, "Scanned"), (400, "Redacted"):
        pen.text((200, top), word, 20, font, "ls")
    pen.rectangle((195, 368, 385, 408), 0)

    def draw(canvas):
        canvas.drawImage(ImageReader(scan), 0, 0, 600, 600)
        canvas.setFontSize(20)
        for y, word in (500, "Scanned"), (400, "Redacted"), (300, "Erased"):
            canvas.drawString(100, y, word, mode=3)

    assert await lines_of(renderer, pdf(draw)) == ["Scanned"]


@pytest.mark.parametrize("rotation", [0, 90, 180, 270])
@pytest.mark.parametrize("is_interleaved", [False, True])
async def test_columns_come_in_order_on_a_turned_page(renderer, rotation, is_interleaved):
    def draw(canvas):
        placed = [
            (x, 480 - 14 * n, own[n]) for x, own in ((320, RIGHT), (40, LEFT)) for n in range(8)
        ]
        for x, y, line in sorted(placed, key=lambda each: -each[1]) if is_interleaved else placed:
            canvas.drawString(x, y, line)
        canvas.drawString(200, 520, "A title that lies over both of the columns")

    title, *lines = await lines_of(renderer, pdf(draw, rotation))
    assert title.startswith("A title") and lines == LEFT + RIGHT


async def test_right_to_left_and_east_asian_scripts(with_libreoffice):
    start = "<!doctype html><meta charset=utf-8>"
    markup = f"{start}<p dir=rtl>{HEBREW} 2024 Annual Report<p dir=rtl>{ARABIC}"
    expected = [f"{HEBREW} 2024 Annual Report", ARABIC]
    assert await lines_of(with_libreoffice, markup.encode(), "a.html") == expected
    down = f"{start}<p style='writing-mode: vertical-rl'>{JAPANESE}<br>二行目"
    assert await lines_of(with_libreoffice, down.encode(), "a.html") == [JAPANESE, "二行目"]
    mirrored = "<w:p><w:pPr><w:bidi/></w:pPr><w:r><w:rPr><w:rtl/></w:rPr><w:t>{}</w:t></w:r></w:p>"
    word = office.word(mirrored.format(HEBREW) + office.in_run(f"<w:t>{JAPANESE}</w:t>"))
    for content in word, converted(word, "docx", "odt"):
        assert await lines_of(with_libreoffice, content) == [HEBREW, JAPANESE]


async def test_cells_are_apart_though_their_script_has_no_spaces(renderer):
    lines = await lines_of(renderer, "数,名\n12,東京\n".encode(), "a.csv")
    assert {"12", "東京"} <= set(" ".join(lines).split())


async def test_table_is_read_by_rows(renderer):
    lines = await lines_of(renderer, b"Fruit,Place\nPears,North wall\nPlums,Gate\n", "a.csv")
    words = [
        word for word in " ".join(lines).split() if (word.istitle() and word[1:]) or word == "wall"
    ]
    assert words == ["Fruit", "Place", "Pears", "North", "wall", "Plums", "Gate"]


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("report.pdf", "Annual trail report"),
        ("handbook.docx", "Keeping paths open"),
        ("plan.pptx", "Three new paths"),
        ("budget.xls", "Upkeep budget"),
        ("letter.doc", "To all wardens"),
        ("opening.eml", "Good news"),
        ("trails.html", "Open trails"),
        ("notes.txt", "if a < b: print('<b>&amp;')"),
    ],
)
async def test_line_lies_on_its_ink_and_leaves_the_image_alone(with_libreoffice, name, words):
    content = f"\n  {words}".encode() if name == "notes.txt" else (SAMPLES / name).read_bytes()
    async with with_libreoffice.open(content, name) as document:
        before = await document.page(1, format="png")
        text = await document.text(1)
        assert (await document.page(1, format="png")).data == before.data
    [(left, top, width, height)] = [line["box"] for line in text["lines"] if words in line["text"]]
    image = opened(before.data).convert("L")
    edges = zip((left, top, left + width, top + height), image.size * 2, strict=True)
    darkest, lightest = image.crop([round(share * side) for share, side in edges]).getextrema()
    assert lightest - darkest > 100 and height < 0.12


async def test_text_without_a_forms_values_says_so(renderer):
    for value in "", "Typed":
        content = pdf(lambda c, value=value: c.acroForm.textfield(value=value, x=99, y=99))
        assert ("incomplete" in await text_of(renderer, content)) == bool(value)


@pytest.mark.parametrize(
    ("field", "is_incomplete"),
    [
        ('<input value="Typed">', True),
        ("<select><option>Chosen</select>", True),
        ('<svg><text y="20">Drawn</text></svg>', True),
        ('<input><input type="hidden" value="Unseen"><input type="checkbox">', False),
    ],
)
async def test_text_without_a_web_pages_fields_or_drawings_says_so(renderer, field, is_incomplete):
    text = await text_of(renderer, f"<!doctype html><p>Name {field}".encode(), "form.html")
    assert text["lines"][0]["text"] == "Name" and ("incomplete" in text) == is_incomplete


async def test_only_a_page_with_an_imported_file_lacks_text(renderer):
    body = office.in_run('<w:t>Own words</w:t><w:br w:type="page"/>')
    body += office.in_run("<w:t>More</w:t>") + '<w:altChunk r:id="c"/><w:p/>'
    content = office.word(body, {"c": ("aFChunk", "c.html", "<html><p>Imported words</html>")})
    async with renderer.open(content) as document:
        assert ["incomplete" in await document.text(number) for number in (1, 2)] == [False, True]
        assert not (await document.page(2)).incomplete


async def test_tag_that_markdown_only_mentions_hides_nothing(renderer):
    said = ["The <title> tag", "A <SCRIPT> tag", "<iframe>", "The end"]
    unseen = "<style>p { margin: 9px }</style>\n\n<!-- A secret <textarea> -->\n\n"
    assert await lines_of(renderer, (unseen + "\n\n".join(said)).encode(), "a.md") == said


async def test_what_a_notebooks_cell_leaves_open_hides_no_later_cell(renderer):
    sources = "The <title> tag", "<div hidden>Secret", "<!-- Secret", "The end"
    cells = [{"cell_type": "markdown", "source": source} for source in sources]
    output = {"data": {"text/html": "<div hidden>Secret"}}
    cells.insert(1, {"cell_type": "code", "outputs": [output]})
    content = json.dumps({"cells": cells}).encode()
    assert await lines_of(renderer, content, "a.ipynb") == ["The <title> tag", "The end"]


async def test_notebook_shows_a_raw_cell_as_it_is_and_an_errors_traceback(renderer):
    error = {"ename": "KeyError", "evalue": "1", "traceback": ["\x1b[31mIn weigh", "KeyError: 1"]}
    cells = [{"cell_type": "raw", "source": "# <b>"}, {"cell_type": "code", "outputs": [error]}]
    content = json.dumps({"cells": cells}).encode()
    assert await lines_of(renderer, content, "a.ipynb") == ["# <b>", "In weigh", "KeyError: 1"]


async def test_text_in_a_shadow_root_is_given(renderer):
    content = b'<!doctype html><p><template shadowrootmode="open">Own<br><slot></template>Lent'
    assert await lines_of(renderer, content, "a.html") == ["Own", "Lent"]


async def test_notebook_shows_all_of_an_output_with_broken_markup(renderer):
    output = {"data": {"text/html": "<p>First</p></html><p>Second</p><a href='Secret"}}
    content = json.dumps({"cells": [{"cell_type": "code", "outputs": [output] * 2}]}).encode()
    assert await lines_of(renderer, content, "a.ipynb") == ["First", "Second"] * 2


@pytest.mark.parametrize(
    "left_open",
    [
        "<div hidden><div>Secret</div></body></html>",
        "</html><table hidden><tr><td><b>Secret",
        "<font style='display: none'>Secret",
        "<!-- Secret",
        "<style>p { margin: 0 }",
        "<script>Secret",
    ],
)
async def test_what_a_part_of_a_message_leaves_open_hides_no_later_part(renderer, left_open):
    message = EmailMessage()
    message["From"], message["Subject"] = "list@example.org", "News"
    message.set_content(f"<p>The start</p>{left_open}", "html")
    message.add_attachment("The end", disposition="inline")
    lines = await lines_of(renderer, message.as_bytes(), "a.eml")
    assert lines[-2:] == ["The start", "The end"]


async def test_photo_has_no_lines(renderer):
    answer = await renderer.render(swatch(RED), format="text")
    assert (json.loads(answer.data), answer.media_type) == ({"lines": []}, "application/json")


async def test_text_past_the_limit_says_so(renderer):
    def draw(canvas):
        canvas.setFontSize(2.4)
        for row in range(200):
            canvas.drawString(5, 590 - 2.9 * row, "word " * 85)

    text = await text_of(renderer, pdf(draw))
    assert text["incomplete"] is True
    assert 0.8 * MAX_LETTERS < sum(len(line["text"]) for line in text["lines"]) <= MAX_LETTERS
