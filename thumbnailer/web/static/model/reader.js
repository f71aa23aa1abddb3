// Fetches the open document's pages: the one that is being read, and the small ones that are in view.

import { navigate } from "./address.js";
import * as api from "./api.js";
import { withToken } from "./session.js";
import { onUpdate, state, update } from "./state.js";

export const SMALL = 256;
// A browser opens six connections to a server, and each of these may wait on one for a while.
const SMALL_AT_ONCE = 2;
const MOST_KEPT = 200;
const RETRY_MS = 1500;

let arePagesOff = false;
let wanted = [];
/** Each request that is under way, by the key of its picture. */
const loading = new Map();

const keyOf = (number, size) => `${number} at ${size}`;
export const pictureOf = (number, size) => state.reader?.pictures.get(keyOf(number, size));

/** Fetches these pictures, and gives up on any others. Each has a `number` and a `size`. */
export function want(pictures) {
  wanted = pictures;
  loadWanted();
}

/** Returns whether the document has such a page, as far as we know. */
export function turnTo(number) {
  const exists = state.reader && number >= 1 && number <= (state.reader.count ?? Infinity);
  if (exists) navigate({ pageNumber: number }, { replace: true });
  return Boolean(exists);
}

function loadWanted() {
  const missing = state.reader ? wanted.filter(({ number, size }) => !pictureOf(number, size)) : [];
  const large = missing.filter(({ size }) => size > SMALL);
  // The page that is being read is drawn first.
  const next = large.length ? large : missing.slice(0, SMALL_AT_ONCE);
  const keys = next.map(({ number, size }) => keyOf(number, size));
  for (const [key, request] of loading) if (key !== "count" && !keys.includes(key)) request.abort();
  for (const { number, size } of next) loadPicture(number, size);
  if (state.reader?.count === null && !state.reader.isUncountable && wanted.length) loadCount();
}

/** Calls `ask` until it gives an answer or a lasting error, and then hands `keep` either. */
async function load(key, ask, keep) {
  if (loading.get(key)?.signal.aborted === false) return;
  const request = new AbortController();
  loading.set(key, request);
  let answer = null;
  let error = null;
  while (!answer && !error && !request.signal.aborted) {
    try {
      answer = await ask(request.signal);
    } catch (raised) {
      if (raised.isTemporary) await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
      else error = raised;
    }
  }
  if (loading.get(key) === request) loading.delete(key);
  if (request.signal.aborted) return;
  arePagesOff ||= error?.code === "pages_off";
  if (arePagesOff) return follow();
  keep(answer, error);
  update({ reader: state.reader });
  loadWanted();
}

function loadPicture(number, size) {
  const { id, pictures } = state.reader;
  const key = keyOf(number, size);
  const ask = (signal) => withToken(api.fetchPage, id, number, size, signal);
  load(key, ask, (page, error) => {
    const url = page && URL.createObjectURL(page.blob);
    pictures.set(key, { url, problem: error?.message, isIncomplete: page?.isIncomplete });
    if (pictures.size > MOST_KEPT) forget(pictures, [pictures.keys().next().value]);
  });
}

function loadCount() {
  const { reader } = state;
  const ask = (signal) => withToken(api.countPages, reader.id, signal);
  load("count", ask, (count) => {
    Object.assign(reader, { count, isUncountable: !count });
    if (count && state.view.pageNumber > count) turnTo(count);
  });
}

function forget(pictures, keys) {
  for (const key of keys) {
    URL.revokeObjectURL(pictures.get(key).url);
    pictures.delete(key);
  }
}

/** Starts afresh when another document is opened, or the open one changes. */
function follow() {
  const doc = !arePagesOff && state.opened;
  const edition = doc ? `${doc.id} ${doc.updated_at}` : undefined;
  if (edition === state.reader?.edition) return;
  for (const request of loading.values()) request.abort();
  if (state.reader) forget(state.reader.pictures, [...state.reader.pictures.keys()]);
  wanted = [];
  update({ reader: doc ? { id: doc.id, edition, count: null, pictures: new Map() } : null });
}

onUpdate((changes) => {
  if ("opened" in changes) follow();
});
