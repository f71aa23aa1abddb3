// Makes the Office engines quicker, without changing what they show. Contexts share no compiled
// code, so every document pays for loading them.
import { readFileSync, writeFileSync } from "node:fs";

/**
 * One wide character makes Chromium hold a whole script in two bytes a character. esbuild escapes
 * them everywhere but in regular expressions.
 */
export function inAscii(bundle) {
  const escaped = (unit) => `\\u${unit.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return bundle.replace(/(\\.)|[\u0080-\uffff]/g, (unit, kept) => kept ?? escaped(unit));
}

// Each is a pattern in the engine's source and its replacement, under its name in table.py.
const REWRITES = {
  // English has no rules of its own for case, and V8 would parse the locale at every call.
  "plain lower case": [/\.toLocaleLowerCase\("en-US"\)/g, ".toLowerCase()"],
  // The engine tests each font at each size for widths that are rounded to pixels, which loads all
  // of its fallbacks. Our browser has hinting off, so it never rounds them.
  "unrounded widths": [
    /planned:(\w+)=>\w+\(\1,!1\),plan:\1=>\w+\(\1,!0\)\?\?null/g,
    "planned:()=>null,plan:()=>null",
  ],
};

export const quickLoading = {
  name: "quick-loading",
  setup({ initialOptions, onLoad, onEnd }) {
    const unused = new Set(Object.keys(REWRITES));
    initialOptions.metafile = true;
    onLoad({ filter: /@silurus\/ooxml\/dist\/.*js$/ }, ({ path }) => {
      let contents = readFileSync(path, "utf8");
      for (const [name, [pattern, replacement]] of Object.entries(REWRITES)) {
        if (contents.search(pattern) >= 0) unused.delete(name);
        contents = contents.replace(pattern, replacement);
      }
      return { contents };
    });
    onEnd(({ metafile }) => {
      for (const name of unused) throw new Error(`The workaround "${name}" has expired.`);
      for (const path of Object.keys(metafile?.outputs ?? {})) {
        writeFileSync(path, inAscii(readFileSync(path, "utf8")));
      }
    });
  },
};
