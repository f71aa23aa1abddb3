// Fetches one document's pages and their count, and keeps them all of one edition.

import { Refusal, request } from "../requests.js";

const WAIT_SECONDS = 20;
// A browser opens six connections to a server, and each of these may hold one for a while.
const [AT_ONCE, TEXTS_AT_ONCE] = [3, 2];
const MOST_KEPT = 120;
// These are about the whole document, so no page of it may stay on the screen.
const WHOLE_CODES = ["not_found", "pages_off", "invalid"];

export class Pages {
  /** `{ count, outline, incomplete }` once the pages are counted, or else `{ error }`. */
  contents = null;
  /** The `Refusal` that stops all fetching, if there is one. */
  refusal = null;
  /** Words for the user while the server is down. */
  outage = "";
  /** Whether the server gives the text of pages. It is null until we know. */
  hasText = null;
  /** This goes up when the pages that we had are no longer the document's. */
  generation = 0;
  /** By number: `{ size, blob, isIncomplete }` or `{ size, error }`. Size 0 marks a stale one. */
  #pages = new Map();
  /** By number: `{ lines, incomplete }` or `{ error }`. */
  #texts = new Map();
  #edition = null;
  #wanted = [];
  #loading = new Map();
  #isCounted = false;
  #source;
  #onChange;

  /** `onChange` gets the key of the answer that came, which for a picture is its number. */
  constructor(source, onChange) {
    this.#source = source;
    this.#onChange = onChange;
  }

  get(number) {
    const page = this.#pages.get(number);
    return page && { ...page, lines: this.#texts.get(number)?.lines };
  }

  /** Returns the page's text, or nothing once `signal` is aborted. It needs no page to be in view. */
  async fetchText(number, signal) {
    if (!this.#texts.has(number)) await this.#loadText(number, `found ${number}`, signal);
    return this.#texts.get(number) ?? { error: this.refusal ?? {} };
  }

  /** Fetches these pages in this order, and gives up on others. Each has a `number` and a `size`. */
  want(pages) {
    this.#wanted = pages;
    if (this.refusal) return;
    const missing = pages.filter(({ number, size }) => !this.#has(number, size));
    const next = missing.slice(0, AT_ONCE);
    // We ask for both together, so that one opening of the document serves them.
    const unread = pages.filter(({ number }) => this.hasText !== false && !this.#texts.has(number));
    const texts = unread.slice(0, this.hasText ? TEXTS_AT_ONCE : 1).map(({ number }) => number);
    const keys = [...next.map(({ number }) => number), ...texts.map((number) => `text ${number}`)];
    for (const [key, loading] of this.#loading) {
      if (!/^(count|found)/.test(key) && !keys.includes(key)) loading.abort();
    }
    for (const { number, size } of next) this.#loadPage(number, size);
    for (const number of texts) this.#loadText(number, `text ${number}`);
    // Counting may take a whole layout, which the first page must not wait for.
    if (!this.#isCounted && pages.length > missing.length) this.#loadContents();
  }

  /** Asks for everything again. What is on the screen stays there until its answer comes. */
  renew(source) {
    this.stop();
    this.#source = source;
    this.refusal = null;
    this.#isCounted = false;
    this.#forgetUnseenTexts();
    for (const [number, page] of this.#pages) {
      if (page.blob && this.#wanted.some((each) => each.number === number)) page.size = 0;
      else this.#pages.delete(number);
    }
  }

  stop() {
    for (const loading of this.#loading.values()) loading.abort();
    this.outage = "";
  }

  /** Those in view are vouched for by their pictures, which have the same edition and access. */
  #forgetUnseenTexts() {
    for (const [number, text] of this.#texts) {
      const isInView = this.#wanted.some((each) => each.number === number);
      if (text.error || !isInView) this.#texts.delete(number);
    }
  }

  #forgetAll() {
    this.#pages.clear();
    this.#texts.clear();
    this.generation += 1;
  }

  #has(number, size) {
    const page = this.#pages.get(number);
    return Boolean(page && (page.error || page.size >= size));
  }

  #loadPage(number, size) {
    this.#load(number, `/${number}?size=${size}&`, ({ content: blob, headers, error }) => {
      if (headers) this.#noteEdition(headers.get("Thumbnailer-Edition"));
      const isIncomplete = headers?.has("Thumbnailer-Incomplete");
      this.#pages.delete(number);
      this.#pages.set(number, { size, blob, isIncomplete, error });
      if (this.#pages.size > MOST_KEPT) this.#pages.delete(this.#pages.keys().next().value);
    });
  }

  #loadText(number, key, signal) {
    const keep = ({ content, headers, error }) => {
      if (headers) this.#noteEdition(headers.get("Thumbnailer-Edition"));
      this.hasText = error?.code !== "text_off";
      if (this.#texts.size > MOST_KEPT) this.#forgetUnseenTexts();
      this.#texts.set(number, content ?? { error });
    };
    return this.#load(key, `/${number}?format=text&`, keep, signal);
  }

  #loadContents() {
    this.#load("count", "?", ({ content, error }) => {
      this.contents = content ?? { error };
      this.#isCounted = true;
    });
  }

  /** The document was replaced or laid out anew, and its pages must not be mixed with the old. */
  #noteEdition(edition) {
    if (this.#edition && edition !== this.#edition) {
      this.stop();
      this.#forgetAll();
      this.#isCounted = false;
    }
    this.#edition = edition;
  }

  async #load(key, tail, keep, signal) {
    if (this.#loading.get(key)?.signal.aborted === false) return;
    const loading = new AbortController();
    this.#loading.set(key, loading);
    signal?.addEventListener("abort", () => loading.abort(), { signal: loading.signal });
    const path = `documents/${encodeURIComponent(this.#source.id)}/pages${tail}wait=${WAIT_SECONDS}`;
    const onOutage = (words) => {
      if (words === this.outage) return;
      this.outage = words;
      this.#onChange();
    };
    const answer = await request(this.#source, path, { signal: loading.signal, onOutage }).catch(
      (error) => ({ error }),
    );
    if (this.#loading.get(key) === loading) this.#loading.delete(key);
    if (loading.signal.aborted) return;
    if (answer.error && !(answer.error instanceof Refusal)) throw answer.error;
    if (["unauthorized", ...WHOLE_CODES].includes(answer.error?.code)) this.#refuse(answer.error);
    else keep(answer);
    this.#onChange(key, answer.error);
    this.want(this.#wanted);
  }

  #refuse(refusal) {
    this.stop();
    this.refusal = refusal;
    if (!WHOLE_CODES.includes(refusal.code)) return;
    this.#forgetAll();
    this.contents = null;
  }
}
