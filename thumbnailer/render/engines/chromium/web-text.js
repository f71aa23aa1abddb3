// Leaves text out of a web page without moving anything, and lists the letters in its window.

import {
  isAmong,
  MAX_LETTERS,
  measurerFor,
  middleOf,
  moved,
  transformed,
  wordsOf,
} from "./letters.js";
import { nodesUnder, parentOf, withAncestors } from "./whole-page.js";

const HIGHLIGHT = "left-out";
const RULE = `::highlight(${HIGHLIGHT}) {
  color: transparent; -webkit-text-fill-color: transparent; fill: transparent }`;
const LONG_TEXT = 4000;
const UNLISTED =
  "input:not([type=checkbox], [type=radio], [type=password]), textarea, select, svg text";

const edgesOf = ({ left, top, right, bottom }) => [left, top, right, bottom];

function rangeIn(node, start = 0, end = node.length) {
  const range = node.ownerDocument.createRange();
  range.setStart(node, start);
  range.setEnd(node, end);
  return range;
}

/** Blurred text and a password's dots change the pixels, and yet cannot be read. */
function isDisguised(element) {
  const styleOf = (each) => element.ownerDocument.defaultView.getComputedStyle(each);
  if ([...withAncestors(element)].some((each) => /blur|url/.test(styleOf(each).filter)))
    return true;
  return styleOf(element).webkitTextSecurity !== "none";
}

/** A field's value is no text node of the page, and a drawing's text cannot be left out. */
const isUnlisted = (node) => node.matches?.(UNLISTED) && (node.value ?? node.textContent) !== "";

/** Yields each text node and unlisted element in the window, with the place of its frame there. */
function* nodesIn(page, x = 0, y = 0) {
  const { innerWidth, innerHeight } = page.defaultView;
  const range = page.createRange();
  for (const node of nodesUnder(page)) {
    if (!(node.nodeType === Node.TEXT_NODE || node.contentDocument || isUnlisted(node))) continue;
    // Selecting the node itself would count all its earlier siblings.
    range.selectNodeContents(node);
    const measured = node.nodeType === Node.TEXT_NODE ? range : node;
    const { left, top, right, bottom } = measured.getBoundingClientRect();
    if (right <= 0 || bottom <= 0 || left >= innerWidth || top >= innerHeight) continue;
    if (!node.contentDocument) yield { node, x, y };
    else yield* nodesIn(node.contentDocument, x + left + node.clientLeft, y + top + node.clientTop);
  }
}

/** A place in a long text from which on it may be below `y`. */
function placeOf(node, y) {
  let [low, high] = [0, node.length];
  while (high - low > 200) {
    const middle = (low + high) >> 1;
    if (rangeIn(node, middle, middle + 100).getBoundingClientRect().bottom < y) low = middle;
    else high = middle;
  }
  return low;
}

function* lettersOf(node, known) {
  const page = node.ownerDocument;
  const style = page.defaultView.getComputedStyle(parentOf(node));
  const isSideways = style.writingMode !== "horizontal-tb";
  if (!known.has(page)) known.set(page, page.createElement("canvas").getContext("2d"));
  const context = known.get(page);
  context.font = `${style.fontStyle} ${style.fontWeight} ${style.fontSize} ${style.fontFamily}`;
  const measure = measurerFor(context, known);
  const isPlain =
    style.textTransform === "none" && style.fontVariantCaps === "normal" && !isSideways;
  const isLong = node.length > LONG_TEXT && !isSideways;
  const start = isLong ? placeOf(node, 0) : 0;
  const end = isLong ? placeOf(node, page.defaultView.innerHeight) + LONG_TEXT : node.length;
  const range = page.createRange();
  for (const { word, index, letters } of wordsOf(node.data.slice(start, end))) {
    for (const { 0: text, index: place } of letters ?? [{ 0: word, index: 0 }]) {
      range.setStart(node, start + index + place);
      range.setEnd(node, start + index + place + text.length);
      // The first letter of a line can also have an empty box at the end of the line before.
      const found = [...range.getClientRects()].findLast(({ width }) => width);
      if (!found) continue;
      const box = edgesOf(found);
      const letter = { text, box, isSideways, followsSpace: index > 0 && !place };
      if (!letters || !isPlain) {
        yield { ...letter, ink: middleOf(box, isSideways), isRough: true };
        continue;
      }
      const { left, top, right, bottom, ascent, descent } = measure(text);
      const scale = found.height / (ascent + descent);
      const matrix = { a: scale, b: 0, c: 0, d: scale, e: box[0], f: box[1] + ascent * scale };
      yield { ...letter, ink: transformed([left, top, right, bottom], matrix) };
    }
  }
}

export class WebText {
  #page;
  #styled = new Set();

  constructor(page) {
    this.#page = page;
  }

  /** Each text node is one run. If all are left out, this lists their letters, at this scale. */
  leaveOut(without, scale) {
    for (const view of this.#styled) view.CSS.highlights.get(HIGHLIGHT).clear();
    if (!without) return { letters: [], has_unlisted_text: false };
    const [isLeftOut, known, letters] = [isAmong(without), new Map(), []];
    let endedInSpace = false;
    const nodes = [...nodesIn(this.#page)];
    const texts = nodes.filter(({ node }) => node.nodeType === Node.TEXT_NODE);
    for (const [run, { node, x, y }] of texts.entries()) {
      if (isLeftOut(run)) this.#highlightOf(node.ownerDocument).add(rangeIn(node));
      if (without !== "all" || letters.length > 2 * MAX_LETTERS) continue;
      const matrix = { a: scale, b: 0, c: 0, d: scale, e: x * scale, f: y * scale };
      const own = isDisguised(parentOf(node)) ? [] : [...lettersOf(node, known)];
      for (const letter of moved(own, matrix)) {
        letters.push({ ...letter, run, followsSpace: letter.followsSpace || endedInSpace });
        endedInSpace = false;
      }
      endedInSpace = /\s$/.test(node.data.slice(-1));
    }
    return { letters, has_unlisted_text: texts.length < nodes.length };
  }

  #highlightOf(page) {
    const view = page.defaultView;
    if (!this.#styled.has(view)) {
      const sheet = new view.CSSStyleSheet();
      sheet.replaceSync(RULE);
      page.adoptedStyleSheets.push(sheet);
      view.CSS.highlights.set(HIGHLIGHT, new view.Highlight());
      this.#styled.add(view);
    }
    return view.CSS.highlights.get(HIGHLIGHT);
  }
}
