// <thumbnailer-viewer>: scrolls through a document, and fetches the pages where the reader stops.

import { DocumentElement } from "../document-element.js";
import { clamp, make, showText, styleSheet } from "../dom.js";
import { Find } from "./find.js";
import { listenToKeys, listenToZoomGestures } from "./gestures.js";
import { Pages } from "./pages.js";
import { Scroller } from "./scroller.js";
import { Toolbar } from "./toolbar.js";
import css from "./viewer.css";

const STYLES = styleSheet(css);
// The reader has stopped when the same pages have been in view for this long.
const STOP_MS = 150;
const LAST_NUMBER = 10 ** 9;
const INCOMPLETE = "These pages show only part of the file.";
const WORDS = {
  unauthorized: "Your session has ended.",
  pages_off: "Only the thumbnail can be shown.",
};

export class ThumbnailerViewer extends DocumentElement {
  static observedAttributes = [...DocumentElement.observedAttributes, "page"];

  #pages = null;
  #scroller = new Scroller(
    (number) => ({ ...this.#pages?.get(number), marks: this.#find.marksOn(number) }),
    () => this.#draw(),
  );
  #toolbar = new Toolbar(this.#scroller, this);
  #find = new Find({
    pages: () => this.#pages,
    reveal: (page, box) => this.#scroller.reveal(page, box),
    onMarks: () => this.#scroller.draw(),
    onClose: () => this.focus(),
  });
  #generation = 0;
  #notice = make("p", "notice", { role: "status", hidden: true });
  #cover = make("thumbnailer-image", "cover", { hidden: true });
  #wanted = "";
  #stopping;
  #announced = "";
  #isReflecting = false;

  constructor() {
    super(STYLES);
    this.shadowRoot.append(
      this.#toolbar.element,
      this.#find.element,
      this.#notice,
      this.#scroller.element,
      this.#cover,
    );
    listenToKeys(this.shadowRoot, this.#scroller, this);
    listenToZoomGestures(this.#scroller);
  }

  /** The page that is being read. */
  get page() {
    return clamp(1, Number.parseInt(this.getAttribute("page"), 10) || 1, LAST_NUMBER);
  }

  set page(number) {
    this.setAttribute("page", number ?? 1);
  }

  /** It is null until the pages have been counted. */
  get count() {
    return this.#pages?.contents?.count ?? null;
  }

  connectedCallback() {
    super.connectedCallback();
    this.#wanted = "";
    // If it was only moved, its size is the same but the browser has scrolled it to the top.
    if (this.#pages) this.#scroller.goTo(this.#scroller.page);
  }

  disconnectedCallback() {
    clearTimeout(this.#stopping);
    this.#pages?.stop();
  }

  focus(options) {
    this.#scroller.element.focus(options);
  }

  /** A host may open another document at the page that this one happens to be on. */
  attributeChangedCallback(name, before, now) {
    if (this.#isReflecting) return;
    super.attributeChangedCallback(name, name === "page" ? undefined : before, now);
  }

  changed(names) {
    const isAnother = names.has("document") || names.has("api");
    const { source, page } = this;
    if (isAnother || !source || !this.#pages) {
      this.#pages?.stop();
      this.#pages = source && new Pages(source, (key, error) => this.#onAnswer(key, error));
      this.#wanted = this.#announced = "";
      this.#generation = 0;
      this.#find.close();
      // The last document's page means nothing in this one.
      this.#scroller.reset(isAnother && !names.has("page") ? 1 : page);
      return;
    }
    if (names.has("page") && page !== this.#scroller.page) this.goTo(page);
    if (names.has("token")) this.refresh();
  }

  /** Asks for the pages again, as after the document was replaced. The reader keeps their place. */
  refresh() {
    if (!this.#pages || !this.source) return;
    this.#pages.renew(this.source);
    this.#cover.refresh();
    this.#wanted = "";
    this.#draw();
  }

  goTo(number) {
    const last = this.count ?? (number === Infinity ? this.#scroller.page : LAST_NUMBER);
    this.#scroller.goTo(clamp(1, number, last));
  }

  turn(step) {
    const number = this.#scroller.page + step;
    if (number >= 1 && number <= (this.count ?? LAST_NUMBER)) this.goTo(number);
  }

  /** Returns whether there is text to search. */
  openFind() {
    if (this.#pages?.hasText) this.#find.open();
    return Boolean(this.#pages?.hasText);
  }

  #onAnswer(key, error) {
    const page = typeof key === "number" ? key : null;
    const isAboutText = !page && key !== "count" && error !== this.#pages.refusal;
    if (this.#generation !== this.#pages.generation) this.#find.clear();
    this.#generation = this.#pages.generation;
    if (this.count) this.#scroller.setCount(this.count);
    this.#scroller.draw();
    this.#draw();
    if (error?.code === "unauthorized") this.emit("unauthorized", {});
    else if (isAboutText) return;
    else if (error) this.emit("error", { code: error.code, message: error.message, page });
    else if (page) this.emit("load", { page });
  }

  #draw() {
    const { refusal } = this.#pages ?? {};
    const { page } = this.#scroller;
    const hasCover = refusal?.code === "pages_off";
    const isBlank = !this.#pages || Boolean(refusal && refusal.code !== "unauthorized");
    this.#toolbar.draw(this.#scroller, this.#pages ?? {});
    this.#toolbar.element.hidden = isBlank;
    this.#scroller.element.classList.toggle("is-blank", isBlank);
    showText(this.#notice, this.#words());
    this.#cover.hidden = !hasCover;
    for (const name of ["api", "token", "document"])
      this.#cover[name] = hasCover ? this[name] : null;
    if (!this.#pages) return;
    this.#fetchWhenStopped();
    this.#announce(page);
  }

  /** Keeps the attribute true, and tells the host. */
  #announce(page) {
    const place = `${page} ${this.count}`;
    if (place === this.#announced) return;
    this.#announced = place;
    this.#isReflecting = true;
    this.setAttribute("page", page);
    this.#isReflecting = false;
    this.emit("page", { page, count: this.count });
  }

  #words() {
    if (!this.#pages) return "";
    const { refusal, outage, contents } = this.#pages;
    if (refusal) return WORDS[refusal.code] ?? refusal.message;
    if (outage) return outage;
    const uncounted = contents?.error?.message;
    // A file that cannot be opened gives its page the same reason.
    if (uncounted && uncounted !== this.#pages.get(this.#scroller.page)?.error?.message) {
      return `The pages could not be counted. ${uncounted}`;
    }
    return contents?.incomplete && INCOMPLETE;
  }

  #fetchWhenStopped() {
    const wanted = this.#scroller.wanted();
    const key = JSON.stringify(wanted);
    if (key === this.#wanted) return;
    const delay = this.#wanted && this.#wanted !== "[]" ? STOP_MS : 0;
    this.#wanted = key;
    clearTimeout(this.#stopping);
    this.#stopping = setTimeout(() => this.#pages?.want(wanted), delay);
  }
}
