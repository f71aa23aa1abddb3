// The scrolling area. It keeps the reader's place whenever pages, the zoom or its own size change.

import { clamp, make } from "../dom.js";
import { GAP, Layout } from "./layout.js";
import { Sheet } from "./sheet.js";

const [LEAST_ZOOM, MOST_ZOOM] = [0.25, 6];
// The page at this share of the view's height counts as the one that is being read.
const READING_LINE = 0.4;
const SIZES = [512, 1024, 2048];
// A picture may be stretched this much before we fetch the next size.
const MOST_STRETCH = 1.17;

export class Scroller {
  page = 1;
  zoom = 1;
  #stage = make("div", "stage");
  element = make(
    "div",
    "pages",
    { tabIndex: 0, role: "document", ariaLabel: "Pages" },
    this.#stage,
  );
  #count = 1;
  #shapes = new Map();
  #sheets = new Map();
  #layout = null;
  /** The point of a page, in shares of it, that is at `x` and `y` in the view. */
  #anchor = null;
  #pageOf;
  #onMove;

  constructor(pageOf, onMove) {
    this.#pageOf = pageOf;
    this.#onMove = onMove;
    this.element.addEventListener("scroll", () => this.#noteScroll());
    new ResizeObserver(() => this.#layOut()).observe(this.element);
  }

  get canPan() {
    return this.element.scrollWidth > this.element.clientWidth;
  }

  reset(page) {
    this.zoom = 1;
    this.#count = page;
    this.#shapes.clear();
    this.#sheets.clear();
    this.#stage.replaceChildren();
    this.goTo(page);
  }

  setCount(count) {
    if (count === this.#count) return;
    this.#count = count;
    if (this.page > count) this.goTo(count);
    else this.#layOut();
  }

  /** Shows the top left of the page, unless another `spot` is given. */
  goTo(page, spot = { across: 0, down: 0, x: GAP, y: GAP }) {
    this.page = page;
    this.#count = Math.max(this.#count, page);
    this.#anchor = { number: page, ...spot };
    this.#layOut();
  }

  /** Brings a box on a page, in shares of that page, near the middle of the view. */
  reveal(page, [left, top]) {
    const [x, y] = [this.element.clientWidth / 4, this.element.clientHeight * READING_LINE];
    this.goTo(page, { across: left, down: top, x, y });
  }

  /** The point at `clientX` and `clientY`, or else the view's middle, stays where it is. */
  setZoom(zoom, { clientX, clientY } = {}) {
    if (!this.#layout) return;
    const { left, top, width, height } = this.element.getBoundingClientRect();
    this.#anchorAt((clientX ?? left + width / 2) - left, (clientY ?? top + height / 2) - top);
    this.zoom = clamp(LEAST_ZOOM, zoom, MOST_ZOOM);
    this.#layOut();
  }

  scrollBy(left, top) {
    this.element.scrollBy({ left, top });
  }

  /** The pages in view, the one that is being read first, and then the next. Each has its size. */
  wanted() {
    if (!this.#layout) return [];
    const inView = this.#boxesNear(0);
    const next = this.#layout.boxOf((inView.at(-1)?.number ?? this.page) + 1);
    return [...new Set([this.#layout.boxOf(this.page), ...inView, next])].map((box) => {
      const side = Math.max(box.width, box.height) * devicePixelRatio;
      const size = SIZES.find((each) => side <= each * MOST_STRETCH) ?? SIZES.at(-1);
      return { number: box.number, size };
    });
  }

  /** Only the pages near the view have elements. */
  draw() {
    const boxes = this.#layout ? this.#boxesNear(this.element.clientHeight) : [];
    const old = this.#sheets;
    this.#sheets = new Map(
      boxes.map(({ number }) => [number, old.get(number) ?? this.#sheet(number)]),
    );
    for (const [number, sheet] of old) if (!this.#sheets.has(number)) sheet.element.remove();
    let place = this.#stage.firstElementChild;
    for (const box of boxes) {
      const sheet = this.#sheets.get(box.number);
      sheet.place(box);
      sheet.draw(this.#pageOf(box.number));
      if (sheet.element === place) place = place.nextElementSibling;
      else this.#stage.insertBefore(sheet.element, place);
    }
  }

  #sheet(number) {
    const sheet = new Sheet(number, (width, height, size) => {
      if (sheet !== this.#sheets.get(number)) return;
      // A picture that is smaller than we asked for is a small photo, which we do not enlarge.
      const mostWidth = Math.max(width, height) < size ? width : Infinity;
      this.#shapes.set(number, { shape: width / height, mostWidth });
      this.#layOut();
    });
    return sheet;
  }

  #boxesNear(margin) {
    const { scrollTop, clientHeight } = this.element;
    return this.#layout.between(scrollTop - margin, scrollTop + clientHeight + margin);
  }

  #anchorAt(x, y) {
    const { scrollLeft, scrollTop } = this.element;
    const box = this.#layout.boxAt(scrollTop + y);
    const across = (scrollLeft + x - box.left) / box.width;
    this.#anchor = {
      number: box.number,
      across,
      down: (scrollTop + y - box.top) / box.height,
      x,
      y,
    };
  }

  #layOut() {
    const { element } = this;
    // A scroll's event comes a frame late, and the reader's last move must not be undone.
    if (this.#layout && this.#anchor.scrolledTo && this.#hasMoved()) this.#followScroll();
    const room = { width: element.clientWidth, height: element.clientHeight };
    const facts = { count: this.#count, around: this.page, shapes: this.#shapes, zoom: this.zoom };
    this.#layout = room.width && this.#anchor ? new Layout({ ...facts, room }) : null;
    if (this.#layout) {
      const { number, across, down, x, y } = this.#anchor;
      const box = this.#layout.boxOf(number);
      this.#stage.style.width = this.#layout.width > room.width ? `${this.#layout.width}px` : "";
      this.#stage.style.height = `${this.#layout.height}px`;
      element.scrollTo(box.left + across * box.width - x, box.top + down * box.height - y);
      this.#noteOwnScroll();
    }
    this.draw();
    this.#onMove();
  }

  #position() {
    const { scrollLeft, scrollTop, clientWidth, clientHeight } = this.element;
    return { at: `${scrollLeft} ${scrollTop}`, room: `${clientWidth} ${clientHeight}` };
  }

  #noteOwnScroll() {
    this.#anchor.scrolledTo = this.#position();
  }

  /** The browser also scrolls when the area is resized, and that is not the reader's doing. */
  #hasMoved() {
    const [now, before] = [this.#position(), this.#anchor.scrolledTo];
    return now.room === before.room && now.at !== before.at;
  }

  #followScroll() {
    const { scrollTop, scrollHeight, clientHeight, clientWidth } = this.element;
    const isAtEnd = scrollTop > 0 && scrollTop + clientHeight >= scrollHeight - 1;
    const line = isAtEnd ? clientHeight : Math.min(scrollTop, READING_LINE * clientHeight);
    this.page = this.#layout.boxAt(scrollTop + line).number;
    this.#anchorAt(clientWidth / 2, line);
    this.#noteOwnScroll();
  }

  #noteScroll() {
    if (!this.#layout || !this.#hasMoved()) return;
    this.#followScroll();
    if (this.#layout.endsNear(this.page)) return this.#layOut();
    this.draw();
    this.#onMove();
  }
}
