// Keeps the page and the open document as the server has them, and changes documents.

import { FILTERS, isSameList, navigate } from "./address.js";
import * as api from "./api.js";
import { withToken } from "./session.js";
import { notify, onUpdate, state, update } from "./state.js";
import {
  discard,
  followUploads,
  isQueued,
  isUnderWay,
  ownUploads,
  resumeUploads,
} from "./uploads.js";

const PAGE_SIZE = 48;
const PAUSE_MS = { busy: 500, outage: 2000, idle: 5000 };
// A listing that is slow to make is asked for less often.
const PAUSE_PER_MS_TAKEN = 3;
// The newest files are listed first and drawn last, so more than a row would hide all progress.
const MOST_QUEUED_CARDS = 6;

let refreshing = null;
let refreshedView = null;
let last = { endedAt: 0, took: 0 };

async function fetchList(view, signal) {
  const search = view.search.trim();
  const omitsQueue =
    view.filter === "all" && !search && ownUploads().filter(isQueued).length > MOST_QUEUED_CARDS;
  const states = omitsQueue ? ["processing", "ready", "failed"] : FILTERS[view.filter];
  const documents = [];
  let next = view.cursors.at(-1) ?? "";
  // An answer can be short, where the documents that it passed are other people's.
  do {
    const query = { state: states, q: search, cursor: next, limit: PAGE_SIZE - documents.length };
    const answer = await withToken(api.list, query, signal);
    documents.push(...answer.documents);
    next = answer.next;
  } while (next && documents.length < PAGE_SIZE);
  return { view, documents, next, omitsQueue };
}

async function fetchOpened({ id }, signal) {
  try {
    return (await withToken(api.lookUp, id ? [id] : [], signal)).get(id) ?? null;
  } catch (error) {
    if (error.code === "invalid") return null; // an address can hold what no id could be
    throw error;
  }
}

/** Abandons any earlier refresh, whose answer could be for another view or subject. */
async function refresh() {
  refreshing?.abort();
  refreshing = state.token ? new AbortController() : null;
  if (!refreshing) return;
  const { signal } = refreshing;
  const { view } = state;
  refreshedView = view;
  const startedAt = performance.now();
  try {
    await followUploads(signal);
    const [page, opened] = await Promise.all([fetchList(view, signal), fetchOpened(view, signal)]);
    signal.throwIfAborted();
    update({ page, opened, outage: "" });
    resumeUploads();
    // A listing moves nothing ahead in the queue, but a lookup does.
    const waiting = page.documents
      .filter((doc) => !doc.thumbnail && !doc.error)
      .map(({ id }) => id);
    await withToken(api.lookUp, waiting, signal);
  } catch (error) {
    if (signal.aborted) return;
    const isStillApt = state.page && isSameList(state.page.view, view);
    update({ outage: error.message, page: isStillApt ? state.page : null });
  }
  refreshing = null;
  last = { endedAt: performance.now(), took: performance.now() - startedAt };
  if (view.id && !state.opened && !state.outage) {
    navigate({ id: "" }, { replace: true });
    notify("There is no such document, or you may not view it.");
  }
}

function pause() {
  const isUploading = ownUploads().some(isUnderWay);
  if (document.hidden && !isUploading) return Infinity;
  if (state.outage) return PAUSE_MS.outage;
  const shown = [state.opened, ...(state.page?.documents ?? [])];
  const isBusy = isUploading || shown.some((doc) => api.UNFINISHED.includes(doc?.state));
  return Math.max(isBusy ? PAUSE_MS.busy : PAUSE_MS.idle, last.took * PAUSE_PER_MS_TAKEN);
}

/** Leafing through the open document needs nothing from the library. */
const isOnlyOtherPage = (view) =>
  view.id && view.id === refreshedView?.id && isSameList(view, refreshedView);

export function keepCurrent() {
  onUpdate((changes) => {
    const isOtherView = "view" in changes && !isOnlyOtherPage(changes.view);
    if ("token" in changes || isOtherView) refresh();
  });
  addEventListener("online", refresh);
  setInterval(() => {
    if (!refreshing && performance.now() - last.endedAt >= pause()) refresh();
  }, PAUSE_MS.busy / 2);
}

/** Returns whether it worked. */
async function change(call, doc, failure) {
  const { token } = state;
  try {
    await withToken(call, doc.id);
    notify("");
    return true;
  } catch (error) {
    if (token === state.token) notify(`${doc.name || doc.id} ${failure}. ${error.message}`);
    return false;
  }
}

export async function retryDocument(doc) {
  if (await change(api.retry, doc, "was not retried")) refresh();
}

export async function deleteDocument(doc) {
  if (!(await change(api.remove, doc, "was not deleted"))) return;
  discard(state.uploads.filter(({ id }) => id === doc.id));
  if (state.view.id === doc.id) navigate({ id: "" }, { replace: true });
  else refresh();
}
