// One page on the screen: its picture, or why there is none.

import { make, showText } from "../dom.js";
import { TextLayer } from "./text-layer.js";

const INCOMPLETE = "Something on this page had to be left out.";

export class Sheet {
  // A canvas needs no `blob:` in the host's content policy, as an <img> would.
  #canvas = make("canvas", "picture", { role: "img", hidden: true });
  #note = make("p", "page-notice", { hidden: true });
  #text = new TextLayer();
  #shape;
  #blob;
  #onShape;

  /** `onShape` gets the picture's size in pixels, once it is drawn. */
  constructor(number, onShape) {
    this.#onShape = onShape;
    this.#canvas.ariaLabel = `Page ${number}`;
    this.element = make("div", "page", {}, this.#note, this.#canvas, this.#text.element);
    this.element.dataset.number = number;
  }

  place({ left, top, width, height }) {
    for (const [name, value] of Object.entries({ left, top, width, height })) {
      this.element.style[name] = `${value}px`;
    }
  }

  draw(page) {
    showText(this.#note, page?.error?.message ?? (page?.isIncomplete && INCOMPLETE));
    if (page?.blob !== this.#blob) this.#paint(page);
    this.#text.draw(page?.lines, this.#shape, page?.marks ?? []);
    this.element.ariaBusy = this.#canvas.hidden && this.#note.hidden;
  }

  async #paint(page) {
    const blob = page?.blob;
    this.#blob = blob;
    if (!blob) this.#canvas.hidden = true;
    const bitmap = blob && (await createImageBitmap(blob));
    if (!blob || blob !== this.#blob) return;
    const { width, height } = bitmap;
    Object.assign(this.#canvas, { width, height, hidden: false });
    this.#canvas.getContext("bitmaprenderer").transferFromImageBitmap(bitmap);
    this.#shape = width / height;
    this.#onShape(width, height, page.size);
  }
}
