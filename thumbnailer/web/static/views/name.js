// A name on one line. It is cut in the middle, as its end has the version and the extension.

import { setText } from "./dom.js";

const END_LENGTH = 11;
// About as much of its start as the narrowest card shows.
const START_LENGTH = 6;

const segmenter = new Intl.Segmenter();
const lettersOf = (name) => Array.from(segmenter.segment(name), ({ segment }) => segment);

/** `element` has two children, of which only the first may shrink. */
export function drawName(element, name) {
  if (element.title === name) return;
  element.title = name;
  const letters = lettersOf(name);
  const end = letters.length > START_LENGTH + END_LENGTH ? letters.splice(-END_LENGTH) : [];
  setText(element.firstElementChild, letters.join(""));
  setText(element.lastElementChild, end.join(""));
}

/** Whether two different names could look the same once they are cut. */
export const lookAlike = (one, other) =>
  one !== other &&
  one.slice(0, START_LENGTH) === other.slice(0, START_LENGTH) &&
  one.slice(-END_LENGTH) === other.slice(-END_LENGTH);
