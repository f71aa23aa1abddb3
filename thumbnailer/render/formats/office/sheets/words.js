// The engine breaks a line only at a space or an East Asian letter, and cuts a longer word off.

const PADDING = 8;
// Our font may not be quite the engine's, so we leave a little to spare.
const SPARE = 1.03;
const WORD = /[^\s\u2e80-\ud7a3\uf900-\ufaff\uff00-\uffef]{3,}/gu;

let pen;

export function widthIn(font, text) {
  pen ??= new OffscreenCanvas(1, 1).getContext("2d");
  const family = JSON.stringify(font.name ?? "Calibri");
  pen.font = `${font.bold ? "bold " : ""}${font.size}pt ${family}, sans-serif`;
  return pen.measureText(text).width;
}

export const digitWidth = (font) => Math.round(widthIn(font, "0"));

function broken(text, font, room) {
  return text.replace(WORD, (word) => {
    if (word.length * font.size * 1.4 < room || widthIn(font, word) <= room + PADDING / 2)
      return word;
    let [lines, used] = ["", 0];
    for (const { segment } of new Intl.Segmenter().segment(word)) {
      const width = widthIn(font, segment) * SPARE;
      if (used && used + width > room) [lines, used] = [`${lines}\n`, 0];
      [lines, used] = [lines + segment, used + width];
    }
    return lines;
  });
}

/** Return a cell's text with a line break wherever a word is wider than the cell. */
export function withWordsBroken(value, font, cellWidth) {
  const room = cellWidth - PADDING;
  if (!value.runs?.length) return { ...value, text: broken(value.text, font, room) };
  const runs = value.runs.map((run) => {
    const own = {
      ...run.font,
      name: run.font?.name ?? font.name,
      size: run.font?.size ?? font.size,
    };
    return { ...run, text: broken(run.text, run.font ? own : font, room) };
  });
  return { ...value, runs, text: runs.map((run) => run.text).join("") };
}
