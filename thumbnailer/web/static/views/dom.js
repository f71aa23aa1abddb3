// Small tools for the views. Text only ever goes in as text.

export const $ = (selector, root = document) => root.querySelector(selector);

export const fromTemplate = (selector) =>
  document.importNode($(selector).content.firstElementChild, true);

/** Writing the same text again would end a selection, and a screen reader would repeat it. */
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/** Hides the element if there is no text. */
export function showText(element, text) {
  setText(element, text || "");
  element.hidden = !text;
}

/** A list whose items keep their elements, and so their focus and pictures, between drawings. */
export class KeyedList {
  #rows = new Map();

  /** `createRow()` returns `{ element, draw(item) }`. Each item has an `id`. */
  constructor(element, createRow) {
    this.element = element;
    this.createRow = createRow;
  }

  draw(items) {
    const focused = [...this.element.children].findIndex((child) => child.matches(":focus-within"));
    const old = this.#rows;
    this.#rows = new Map(items.map(({ id }) => [id, old.get(id) ?? this.createRow()]));
    for (const [id, row] of old) if (!this.#rows.has(id)) row.element.remove();
    let place = this.element.firstElementChild;
    for (const item of items) {
      const row = this.#rows.get(item.id);
      row.draw(item);
      if (row.element === place) place = place.nextElementSibling;
      else this.element.insertBefore(row.element, place);
    }
    if (focused >= 0 && !hasFocus()) this.focus(Math.min(focused, items.length - 1));
  }

  focus(index) {
    this.element.children[index]?.querySelector("button:enabled")?.focus({ preventScroll: true });
  }
}

function hasFocus() {
  const element = document.activeElement;
  return element !== document.body && !element.disabled && element.checkVisibility();
}

/** If `draw` takes away what had the focus, the keyboard carries on from nearby, not the top. */
export function keepingFocus(draw) {
  const hadFocus = hasFocus();
  draw();
  if (hadFocus && !hasFocus())
    ($("dialog[open] .close") ?? $("main")).focus({ preventScroll: true });
}
