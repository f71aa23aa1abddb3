// The bar that finds words. It goes through the pages in order, and can be stopped.

import { make, showText } from "../dom.js";
import { button, ICONS } from "./button.js";
import { matchesIn, patternFor } from "./matches.js";

const counted = (number, one, several) =>
  `${number.toLocaleString()} ${number === 1 ? one : several}`;

export class Find {
  #field = make("input", "find-field", {
    type: "search",
    ariaLabel: "Find",
    enterKeyHint: "search",
  });
  #status = make("span", "find-status", { role: "status" });
  #stop = button("Stop", null, () => this.#halt());
  /** Each has its `page`, its `pieces` and the `box` of its first line. */
  #matches = [];
  #current = -1;
  #search = null;
  #host;

  /** `host` has `pages()`, `reveal(page, box)`, `onMarks()` and `onClose()`. */
  constructor(host) {
    this.#host = host;
    this.#stop.append("Stop");
    this.#field.placeholder = "Find, then Enter";
    this.#field.oninput = () => this.clear();
    this.#field.onkeydown = (event) => {
      if (event.key !== "Enter" || event.isComposing) return;
      event.preventDefault();
      this.#step(event.shiftKey ? -1 : 1);
    };
    this.element = make(
      "div",
      "find",
      { hidden: true, role: "search" },
      this.#field,
      button("Previous match", ICONS.up, () => this.#step(-1)),
      button("Next match", ICONS.down, () => this.#step(1)),
      this.#status,
      this.#stop,
      button("Close the search", ICONS.close, () => this.close()),
    );
    this.element.onkeydown = (event) => {
      if (event.key !== "Escape") return;
      event.preventDefault(); // A dialog around the viewer stays open.
      this.close();
    };
    this.#draw();
  }

  open() {
    this.element.hidden = false;
    this.#field.focus();
    this.#field.select();
  }

  close() {
    const hadFocus = this.element.matches(":focus-within");
    this.element.hidden = true;
    this.#field.value = "";
    this.clear();
    if (hadFocus) this.#host.onClose();
  }

  clear() {
    this.#search?.stopping.abort();
    [this.#search, this.#matches, this.#current] = [null, [], -1];
    this.#draw();
    this.#host.onMarks();
  }

  marksOn(page) {
    return this.#matches.flatMap((match, index) =>
      match.page === page
        ? match.pieces.map((piece) => ({ ...piece, isCurrent: index === this.#current }))
        : [],
    );
  }

  #halt() {
    this.#search.stopping.abort();
    this.#field.focus();
    this.#draw();
  }

  #step(step) {
    if (!this.#search || (this.#search.stopping.signal.aborted && !this.#matches.length)) {
      return this.#run();
    }
    const { length } = this.#matches;
    if (length) this.#show((this.#current + step + length) % length);
  }

  #show(index) {
    const { page, box } = this.#matches[index];
    this.#current = index;
    this.#host.reveal(page, box);
    this.#draw();
  }

  async #run() {
    const [pattern, pages] = [patternFor(this.#field.value), this.#host.pages()];
    if (!pattern || !pages) return;
    const search = { stopping: new AbortController(), done: 0, unread: 0, isWhole: false };
    const { signal } = search.stopping;
    this.#search = search;
    for (let page = 1; page <= (pages.contents?.count ?? Infinity); page++) {
      this.#draw();
      const { lines = [], error, incomplete } = await pages.fetchText(page, signal);
      if (signal.aborted) return;
      if (error?.code === "no_such_page") break;
      // With no count, a file that cannot be opened would be searched for ever.
      if (error && (pages.refusal || !pages.contents?.count)) return this.#halt();
      search.done = page;
      search.unread += Boolean(error || incomplete);
      for (const pieces of matchesIn(lines, pattern)) {
        this.#matches.push({ page, pieces, box: lines[pieces[0].line].box });
      }
      if (this.#current < 0 && this.#matches.length) this.#show(0);
      else this.#host.onMarks();
    }
    search.isWhole = true;
    this.#draw();
  }

  #draw() {
    const search = this.#search;
    const isRunning = Boolean(search && !search.isWhole && !search.stopping.signal.aborted);
    if (!isRunning && this.#stop.matches(":focus")) this.#field.focus();
    this.#stop.hidden = !isRunning;
    // A screen reader would otherwise call out every page.
    this.#status.ariaBusy = isRunning;
    showText(this.#status, search && this.#words(search, isRunning));
  }

  #words({ done, unread, isWhole }, isRunning) {
    const { length } = this.#matches;
    const count = this.#host.pages()?.contents?.count;
    const pages = `${done.toLocaleString()} of ${count?.toLocaleString() ?? "…"} pages`;
    return [
      length ? `${this.#current + 1} of ${counted(length, "match", "matches")}` : "No matches",
      !isWhole && (isRunning ? `searched ${pages}` : `stopped after ${pages}`),
      unread && `${counted(unread, "page", "pages")} not searched in full`,
    ]
      .filter(Boolean)
      .join(", ");
  }
}
