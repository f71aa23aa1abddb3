// Finds words in a page's lines, whatever their case and accents, and across the ends of lines.

const fold = (letter) =>
  letter
    .normalize("NFKD")
    .replace(/\p{Mn}/gu, "")
    .toLowerCase()
    .replaceAll("ς", "σ")
    .replaceAll("’", "'");
const escaped = (letter) => letter.replace(/[\\^$.*+?()[\]{}|/]/, "\\$&");

/** A word may be broken over two lines, with or without a hyphen. Returns null for no words. */
export function patternFor(query) {
  const words = fold(query).split(/\s+/).filter(Boolean);
  const broken = (word) => [...word].map(escaped).join("(?:-?\\n)?");
  return words.length ? new RegExp(words.map(broken).join("\\s+"), "gu") : null;
}

/** Each match is a list of its pieces: a `line`, with a `start` and an `end` in its text. */
export function matchesIn(lines, pattern) {
  let folded = "";
  const places = [];
  for (const [line, { text }] of lines.entries()) {
    for (const { 0: letter, index: start } of text.matchAll(/\P{M}\p{M}*/gu)) {
      folded += fold(letter);
      while (places.length < folded.length)
        places.push({ line, start, end: start + letter.length });
    }
    folded += "\n";
    places.push(null);
  }
  return Array.from(folded.matchAll(pattern), ({ 0: found, index }) => {
    const own = places.slice(index, index + found.length).filter(Boolean);
    return Array.from(
      Map.groupBy(own, ({ line }) => line),
      ([line, letters]) => ({
        line,
        start: letters[0].start,
        end: letters.at(-1).end,
      }),
    );
  });
}
