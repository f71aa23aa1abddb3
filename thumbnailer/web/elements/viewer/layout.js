// Where each page lies in the scrolling area, in CSS pixels.

import { clamp } from "../dom.js";

export const GAP = 12;
// A browser limits an element's height, so only this many pages each side of the reader are laid out.
const REACH = 1000;
const A4 = { shape: Math.SQRT1_2, mostWidth: Infinity };
// A page is shown whole if that leaves it this wide. Any narrower, and its text could not be read.
const LEAST_WIDTH = { upright: 760, wide: 420 };

export class Layout {
  /** `shapes` has `{ shape, mostWidth }` for the pages that we have seen. Others are like the first. */
  constructor({ count, around, shapes, room, zoom }) {
    const usual = shapes.values().next().value ?? A4;
    this.first = Math.max(1, around - REACH);
    this.last = Math.min(count, around + REACH);
    this.count = count;
    this.boxes = [];
    this.width = room.width;
    let top = GAP;
    for (let number = this.first; number <= this.last; number++) {
      const { shape, mostWidth } = shapes.get(number) ?? usual;
      const least = LEAST_WIDTH[shape > 1 ? "wide" : "upright"];
      const fitting = Math.max(least, (room.height - 2 * GAP) * shape);
      const width = Math.max(
        1,
        Math.floor(zoom * Math.min(room.width - 2 * GAP, fitting, mostWidth)),
      );
      const height = Math.max(1, Math.round(width / shape));
      this.boxes.push({ number, top, width, height });
      this.width = Math.max(this.width, width + 2 * GAP);
      top += height + GAP;
    }
    const margin = Math.max(0, (room.height - top) / 2);
    for (const box of this.boxes) {
      box.top += margin;
      box.left = (this.width - box.width) / 2;
    }
    this.height = top + margin;
  }

  boxOf(number) {
    return this.boxes[clamp(this.first, number, this.last) - this.first];
  }

  /** The box at this height, or the one below the gap that it falls in. */
  boxAt(y) {
    return this.boxes.find(({ top, height }) => y < top + height) ?? this.boxes.at(-1);
  }

  between(top, bottom) {
    return this.boxes.filter((box) => box.top < bottom && box.top + box.height > top);
  }

  /** Whether there are pages beyond those laid out, which a reader at this one is about to reach. */
  endsNear(number) {
    const margin = REACH / 10;
    return (
      (this.first > 1 && number < this.first + margin) ||
      (this.last < this.count && number > this.last - margin)
    );
  }
}
