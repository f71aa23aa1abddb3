// Lists where a page's letters are, for toolkit/letters.py.

export const MAX_LETTERS = 40_000;
const MAX_LENGTH = 1000;
const FAR = 1e6;
// In these scripts a letter's shape and place depend on its neighbours, so we list whole words.
const IS_SHAPED = /[\u0590-\u109f\u1780-\u17ff\ufb1d-\ufdff\ufe70-\ufefc]/;
const WORDS = /\S+/g;
const LETTERS = /\P{M}(?:\p{M}|\u200d\S?)*/gu;

/** The box around a box's corners, once a matrix has moved them. */
export function transformed([left, top, right, bottom], { a, b, c, d, e, f }) {
  const { min, max } = Math;
  return [
    e + min(a * left, a * right) + min(c * top, c * bottom),
    f + min(b * left, b * right) + min(d * top, d * bottom),
    e + max(a * left, a * right) + max(c * top, c * bottom),
    f + max(b * left, b * right) + max(d * top, d * bottom),
  ];
}

/** A `DOMMatrix` is slow to read, and we read one for every letter. */
export const plain = ({ a, b, c, d, e, f }) => ({ a, b, c, d, e, f });

export function moved(letters, matrix) {
  const numbers = plain(matrix);
  const isTurned = Math.abs(numbers.b) > Math.abs(numbers.a);
  return letters.map((letter) => {
    const [box, ink] = [transformed(letter.box, numbers), transformed(letter.ink, numbers)];
    return { ...letter, box, ink, isSideways: isTurned !== Boolean(letter.isSideways) };
  });
}

/** A rough letter's ink is taken to be in the middle of its box. */
export function middleOf([left, top, right, bottom], isSideways) {
  const [across, down] = isSideways ? [(right - left) / 4, 0] : [0, (bottom - top) / 4];
  return [left + across, top + down, right - across, bottom - down];
}

/** Yields each word with its place, and its letters with theirs, or null if it is shaped. */
export function* wordsOf(text) {
  for (const { 0: word, index } of text.matchAll(WORDS)) {
    yield { word, index, letters: IS_SHAPED.test(word) ? null : [...word.matchAll(LETTERS)] };
  }
}

/** Measures the letters of a context's present font, each only once. */
export function measurerFor(context, known) {
  const key = `${context.font} ${context.textBaseline} ${context.letterSpacing}`;
  if (!known.has(key)) known.set(key, new Map());
  const sizes = known.get(key);
  return (letter) => {
    if (!sizes.has(letter)) sizes.set(letter, sizeOf(context.measureText(letter)));
    return sizes.get(letter);
  };
}

const sizeOf = (size) => ({
  width: size.width,
  left: -size.actualBoundingBoxLeft,
  right: size.actualBoundingBoxRight,
  top: -size.actualBoundingBoxAscent,
  bottom: size.actualBoundingBoxDescent,
  ascent: size.fontBoundingBoxAscent,
  descent: size.fontBoundingBoxDescent,
});

/** Returns JSON, without those that are off a page of this size, or past the limit. */
export function asFacts(letters, width, height) {
  const rounded = (box) => box.map((edge) => Math.round(edge * 10) / 10);
  const isNear = (edge) => Math.abs(edge) < FAR;
  const facts = letters
    .filter(({ box, ink }) => box.every(isNear) && ink.every(isNear))
    .filter(({ box }) => box[2] > 0 && box[3] > 0 && box[0] < width && box[1] < height)
    .slice(0, MAX_LETTERS)
    .map((letter) => [
      letter.text.slice(0, MAX_LENGTH).toWellFormed(),
      letter.run,
      rounded(letter.box),
      rounded(letter.ink),
      ...[letter.followsSpace, letter.isSideways, letter.isRough, letter.isUnpainted].map(Boolean),
    ]);
  return JSON.stringify(facts);
}

/** `without` is "all", or the numbers of the runs to leave out. */
export function isAmong(without) {
  const runs = new Set(without === "all" ? [] : without);
  return (run) => without === "all" || runs.has(run);
}
