"""Scripts are taken out of a web page, and nothing else is."""

import pytest

from thumbnailer.render.toolkit.inlining import without_scripts

SCRIPTS = [
    '<script>a("<script>", "<!--")</script>',
    "<SCRIPT src=a></SCRIPT >",
    '<script src="a"/>',
]


@pytest.mark.parametrize("script", SCRIPTS)
@pytest.mark.parametrize(
    "before",
    [
        "<!-- <script src=a> -->",
        '<p title="A <script> tag">',
        "<p title='A <script> tag'>",
        "<textarea><script></textarea>",
        "<script-box>a</script-box>",
        '<img src="data:,AA==">',
    ],
)
def test_only_a_real_script_is_taken_out(before, script):
    assert without_scripts(f"{before}Pears{script}Plums{script}") == f"{before}PearsPlums"
