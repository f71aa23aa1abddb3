// A page's text, unseen over its picture, so that it can be selected, marked and read aloud.

import { make } from "../dom.js";

// The type is this share of a line's height.
const TYPE_SIZE = 0.8;
const measuring = new OffscreenCanvas(1, 1).getContext("2d");
measuring.font = "100px sans-serif";

/** `shape` is the page's width over its height. */
function lineElement({ text, box: [left, top, width, height] }, shape) {
  const isUpright = width * shape >= height || text.length < 3;
  const [length, thickness] = isUpright ? [width * shape, height] : [height, width * shape];
  const natural = (measuring.measureText(text).width / 100) * TYPE_SIZE * thickness;
  const element = make("span", "line", { dir: "auto" });
  Object.assign(element.style, {
    left: `${100 * left}%`,
    top: `${100 * top}%`,
    fontSize: `${100 * TYPE_SIZE * thickness}cqh`,
    lineHeight: 1 / TYPE_SIZE,
    writingMode: isUpright ? "" : "vertical-rl",
    transform: `scale${isUpright ? "X" : "Y"}(${length / natural || 1})`,
  });
  return element;
}

/** Each of `marks` has the `start` and `end` of a match in the text, and `isCurrent`. */
function withMarks(text, marks) {
  let at = 0;
  const nodes = marks.flatMap(({ start, end, isCurrent }) => {
    const before = text.slice(at, start);
    at = end;
    return [
      before,
      make("mark", isCurrent ? "current-match" : "match", {}, text.slice(start, end)),
    ];
  });
  return [...nodes, text.slice(at)];
}

export class TextLayer {
  element = make("div", "text");
  #lines;
  #shape;
  #marks;

  /** It changes nothing unless it must, as that would end a selection. */
  draw(lines, shape, marks) {
    const key = JSON.stringify(marks);
    if (lines === this.#lines && shape === this.#shape && key === this.#marks) return;
    [this.#lines, this.#shape, this.#marks] = [lines, shape, key];
    this.element.replaceChildren();
    const byLine = Map.groupBy(marks, ({ line }) => line);
    for (const [index, line] of (shape && lines ? lines : []).entries()) {
      const element = lineElement(line, shape);
      element.append(...withMarks(line.text, byLine.get(index) ?? []));
      this.element.append(element, document.createElement("br"));
    }
  }
}
