"""The build rewrites the engines' code, and must never change what that code shows."""

import json
import re
import subprocess

import pytest

from tests.support.processes import NODE, ROOT
from thumbnailer.render.engines.chromium.origin import ASSETS

MODULE = (ROOT / "scripts/quick-loading.mjs").as_uri()
ROW = '\t{ name: "宋体 \\"a\\"", "b-c": [-1, .5, 2e3, 1e-7], bold: !0, parent: null },\n'


def rewritten(function, source):
    """The source after the rewrite, and whether its `value` is still the same."""
    program = f"""
        import {{ isDeepStrictEqual }} from "node:util";
        import {{ {function} }} from "{MODULE}";
        const before = {json.dumps(source)}, after = {function}(before);
        const valueOf = (code) => new Function("outer", `${{code}}; return value`)(7);
        console.log(JSON.stringify([after, isDeepStrictEqual(valueOf(before), valueOf(after))]));"""
    return json.loads(subprocess.check_output([NODE, "--input-type=module", "-e", program]))


def table(last_row=""):
    return f"var value = [\n{ROW * 50}{last_row}];"


def test_a_table_of_plain_data_becomes_json_with_the_same_value():
    after, is_same = rewritten("withTablesAsJson", table())
    assert "JSON.parse(" in after
    assert is_same


@pytest.mark.parametrize(
    "item", ["outer", "typeof window", "new Set()", "void 0", "-0", "1e999", "{ __proto__: null }"]
)
def test_a_table_that_json_would_change_stays_as_code(item):
    source = table(f"\t{item}\n")
    assert rewritten("withTablesAsJson", source)[0] == source


def test_regular_expressions_in_ascii_match_what_they_did():
    source = r"""var value = [/明朝/, /[ᄀ-ᇿ]/u, /^[😀-😏]$/u, /\\体/].map(
        (pattern) => ["ＭＳ 明朝", "ᄂ", "😃", "\\体", "u"].map((text) => pattern.test(text)))"""
    after, is_same = rewritten("inAscii", source)
    assert after.isascii()
    assert is_same


@pytest.mark.parametrize("engine", ["docx", "pptx", "xlsx"])
def test_the_rewrites_still_apply_to_the_engines_that_are_installed(engine):
    bundle = (ASSETS / f"{engine}.js").read_text(encoding="ascii")
    assert """JSON.parse('{"schemaVersion":""" in bundle
    [names] = re.findall(r"Math SVG rasterization.{,300}?=(\w+)/(\w+),", bundle)
    sizes = {re.search(rf"[ ,;({{]{name}=(\d+)[,;)}}]", bundle)[1] for name in names}
    assert sizes == {"64"}
