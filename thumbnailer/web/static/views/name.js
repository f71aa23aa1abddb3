// A name, cut in the middle if it is long, as its end has the version and the extension. It stays one
// run of text, or the browser could not order a mix of right-to-left words and numbers.

import { setText } from "./dom.js";

const [START_LENGTH, END_LENGTH] = [22, 15];

const segmenter = new Intl.Segmenter();

export function shortened(name) {
  const letters = Array.from(segmenter.segment(name), ({ segment }) => segment);
  if (letters.length <= START_LENGTH + END_LENGTH + 3) return name;
  return `${letters.slice(0, START_LENGTH).join("")}…${letters.slice(-END_LENGTH).join("")}`;
}

export function drawName(element, name, isInFull = false) {
  element.title = name;
  setText(element, isInFull ? name : shortened(name));
}
