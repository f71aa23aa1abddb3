// Looks up the documents of the images that are in view. Those with one token share their requests.

import { pause, Refusal, request } from "./requests.js";

const MAX_LOOKUP = 200;
// We gather images for this long, so that scrolling does not make a request for each row.
const GATHER_MS = 150;
// This is short, because the server does not notice a document that finished between two requests.
const WAIT_SECONDS = 3;

const groups = new Map();

/** The images of one API and token that have no answer yet, or whose documents are unfinished. */
class Group {
  unasked = new Set();
  unfinished = new Set();
  #waiting = null;

  constructor(source) {
    this.source = source;
  }

  add(image) {
    this.unasked.add(image);
    this.#waiting?.abort();
  }

  delete(image) {
    this.unasked.delete(image);
    this.unfinished.delete(image);
  }

  async run() {
    await pause(0);
    while (this.unasked.size || this.unfinished.size) {
      if (this.unasked.size || !document.hidden) await this.#ask();
      await pause(GATHER_MS);
    }
  }

  async #ask() {
    const images = [...this.unasked, ...this.unfinished].slice(0, MAX_LOOKUP);
    const wait = this.unasked.size ? 0 : WAIT_SECONDS;
    for (const image of images) this.unasked.delete(image) && this.unfinished.add(image);
    const ids = [...new Set(images.map((image) => image.document))];
    const asking = new AbortController();
    this.#waiting = wait ? asking : null;
    // An image that has changed since is no longer in this set, or is in `unasked` too.
    const stillWaiting = () =>
      images.filter((image) => this.unfinished.has(image) && !this.unasked.has(image));
    const onOutage = () => stillWaiting().length || asking.abort();
    try {
      const options = { body: { ids }, signal: asking.signal, onOutage };
      const { content } = await request(this.source, `lookup?wait=${wait}`, options);
      const found = new Map(content.documents.map((doc) => [doc.id, doc]));
      for (const image of stillWaiting()) {
        const doc = found.get(image.document);
        this.unfinished.delete(image);
        // It goes to the end, so that more than one lookup's worth all get their turn.
        if (doc && !doc.thumbnail && !doc.error) this.unfinished.add(image);
        image.show(doc);
      }
    } catch (error) {
      if (error instanceof Refusal) this.#refuse(stillWaiting(), error);
      else if (!asking.signal.aborted) throw error;
    }
  }

  #refuse(images, refusal) {
    for (const image of images) this.unfinished.delete(image);
    // The host needs to hear only once that this token is no good.
    if (refusal.code === "unauthorized") images[0]?.emit("unauthorized", {});
    else for (const image of images) image.show(undefined, refusal);
  }
}

/** Calls `image.show(doc)` with its document now, and again until that has finished. */
export function follow(image) {
  unfollow(image);
  const { api, token } = image.source;
  const key = JSON.stringify([api, token]);
  if (!groups.has(key)) {
    groups.set(key, new Group({ api, token }));
    groups
      .get(key)
      .run()
      .finally(() => groups.delete(key));
  }
  groups.get(key).add(image);
}

export function unfollow(image) {
  for (const group of groups.values()) group.delete(image);
}
