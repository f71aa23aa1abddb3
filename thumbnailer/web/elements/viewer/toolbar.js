// "12 of 30", the sheets by name, and the zoom.

import { make, showText } from "../dom.js";
import { button, ICONS } from "./button.js";
import { ZOOM_STEP } from "./gestures.js";

export class Toolbar {
  #number = make("input", "page-number", { inputMode: "numeric", ariaLabel: "Page" });
  #count = make("span", "page-count", { ariaHidden: true });
  // The field and the count, as one sentence for a screen reader.
  #spoken = make("span", "place", { role: "status" });
  #sheets = make("select", "sheets", { ariaLabel: "Sheet", hidden: true });
  #previous;
  #next;
  #fit;
  #find;
  #outline;
  #page;

  constructor(scroller, viewer) {
    const zoomBy = (factor) => () => scroller.setZoom(scroller.zoom * factor);
    this.#previous = button("Previous page", ICONS.up, () => viewer.turn(-1));
    this.#next = button("Next page", ICONS.down, () => viewer.turn(1));
    this.#fit = button("Fit to the window", null, () => scroller.setZoom(1));
    this.#find = button("Find in the document", ICONS.search, () => viewer.openFind());
    this.#fit.classList.add("fit");
    this.#sheets.onchange = () => viewer.goTo(Number(this.#sheets.value));
    this.#number.onfocus = () => this.#number.select();
    this.#number.onkeydown = (event) => {
      if (event.key !== "Enter") return;
      event.preventDefault();
      scroller.element.focus();
    };
    this.#number.onchange = () => {
      const typed = this.#number.value.replace(/[\s,.]/g, "");
      if (/^\d+$/.test(typed)) viewer.goTo(Number(typed));
      this.#number.value = this.#page;
    };
    this.element = make(
      "div",
      "toolbar",
      {},
      make("div", "group", {}, this.#previous, this.#next, this.#number, this.#count, this.#spoken),
      this.#sheets,
      make(
        "div",
        "group",
        {},
        this.#find,
        button("Zoom out", ICONS.minus, zoomBy(1 / ZOOM_STEP)),
        this.#fit,
        button("Zoom in", ICONS.plus, zoomBy(ZOOM_STEP)),
      ),
    );
  }

  draw({ page, zoom }, { contents, hasText }) {
    this.#find.hidden = !hasText;
    const count = contents?.count?.toLocaleString() ?? (contents ? "?" : "…");
    if (page !== this.#page) this.#number.value = page;
    this.#page = page;
    showText(this.#count, `of ${count}`);
    showText(this.#spoken, `${page.toLocaleString()} of ${count}`);
    showText(this.#fit, `${Math.round(100 * zoom)}%`);
    this.#previous.ariaDisabled = page === 1;
    this.#next.ariaDisabled = page === contents?.count;

    const outline = contents?.outline ?? [];
    if (contents?.outline !== this.#outline) {
      this.#sheets.replaceChildren(...outline.map((entry) => new Option(entry.title, entry.page)));
    }
    this.#outline = contents?.outline;
    this.#sheets.hidden = !outline.length;
    const index = outline.findLastIndex((entry) => entry.page <= page);
    if (this.#sheets.selectedIndex !== index) this.#sheets.selectedIndex = index;
  }
}
