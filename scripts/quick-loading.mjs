// Makes the drawing engines quicker, without changing what they show. Contexts share no compiled
// code, so every document pays for loading them.
import { readFileSync, writeFileSync } from "node:fs";
import { isDeepStrictEqual } from "node:util";

// The engines' files are indented, so a literal at the top level ends at the start of a line.
const TOP_LEVEL_LITERAL = /(?<=^\S.* = )[[{]\n(?:\t.*\n)+[\]}](?=[,;])/gm;
const LEAST_TABLE_LENGTH = 2000;
// These are a string, a key, a number, a constant and punctuation.
const DATA_TOKEN = /"(?:[^"\\]|\\.)*"|\w+:|-?\.?\d[\d.e-]*|![01]|null|[[\]{},:\s]/g;

/** V8 reads a table faster as JSON than as code. One that is not plain data stays as it is. */
export function withTablesAsJson(source) {
  return source.replace(TOP_LEVEL_LITERAL, (literal) => {
    if (literal.length < LEAST_TABLE_LENGTH || literal.replace(DATA_TOKEN, "")) return literal;
    const value = new Function(`return ${literal}`)();
    const json = JSON.stringify(value);
    const isSame = isDeepStrictEqual(JSON.parse(json), value);
    return isSame ? `/* @__PURE__ */ JSON.parse(${JSON.stringify(json)})` : literal;
  });
}

/** English has no rules of its own for case, and V8 would parse the locale at every call. */
const withPlainLowerCase = (source) =>
  source.replaceAll('.toLocaleLowerCase("en-US")', ".toLowerCase()");

/**
 * The engines draw each equation at 256 pixels to the em, and then reduce it to the 64 that they keep.
 * Drawing it at 64 looks the same on a page, with a sixteenth of the pixels.
 */
const withEquationsDrawnOnce = (source) =>
  source.includes("Math SVG rasterization")
    ? source.replace(/^(var \w+ = )256(, \w+ = 64;)$/m, (_, before, after) => `${before}64${after}`)
    : source;

/**
 * One wide character makes Chromium hold a whole script in two bytes a character. esbuild escapes
 * them everywhere but in regular expressions.
 */
export function inAscii(bundle) {
  const escaped = (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return bundle.replace(/(\\.)|[\u0080-\uffff]/g, (unit, kept) => kept ?? escaped(unit));
}

export const quickLoading = {
  name: "quick-loading",
  setup({ initialOptions, onLoad, onEnd }) {
    initialOptions.metafile = true;
    onLoad({ filter: /@silurus\/ooxml\/dist\/.*js$/ }, ({ path }) => ({
      contents: [withTablesAsJson, withPlainLowerCase, withEquationsDrawnOnce].reduce(
        (source, rewrite) => rewrite(source),
        readFileSync(path, "utf8"),
      ),
    }));
    onEnd(({ metafile }) => {
      for (const path of Object.keys(metafile?.outputs ?? {})) {
        writeFileSync(path, inAscii(readFileSync(path, "utf8")));
      }
    });
  },
};
