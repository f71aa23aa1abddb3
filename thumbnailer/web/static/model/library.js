// Keeps the page and the open document as the server has them, and changes documents.

import { closeDocument, FILTERS, isSameList, navigate } from "./address.js";
import * as api from "./api.js";
import { nameOf } from "./names.js";
import { withToken } from "./session.js";
import { notify, onUpdate, state, update } from "./state.js";
import { followUploads, isQueued, isUnderWay, ownUploads, resumeUploads } from "./uploads.js";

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
    if (error.code === "invalid") return null; // An address can hold what no id could be.
    throw error;
  }
}

/** A retried card stays in its place until it has settled, even in a list of failures. */
function followRetries(page, found) {
  const isSettled = (id) => !api.UNFINISHED.includes(found.get(id)?.state);
  const before = state.page && isSameList(state.page.view, page.view) ? state.page.documents : [];
  for (const [id, doc] of found) {
    const place = before.findIndex((other) => other.id === id);
    const isLeftOut = place >= 0 && !page.documents.some((other) => other.id === id);
    if (isLeftOut && (doc.error || !isSettled(id))) page.documents.splice(place, 0, doc);
    if (doc.error) notify(`${nameOf(doc)} failed again. ${doc.error.message}`);
  }
  update({ retried: state.retried.filter((id) => !isSettled(id)) });
}

/** Abandons any earlier refresh, whose answer could be for another view or subject. */
export async function refresh() {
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
    const retried = await withToken(api.lookUp, state.retried.slice(0, api.MAX_LOOKUP), signal);
    signal.throwIfAborted();
    followRetries(page, retried);
    // What failed during an outage failed because of it.
    update({ page, opened, outage: "", ...(state.outage && { notice: "" }) });
    resumeUploads();
  } catch (error) {
    if (signal.aborted) return;
    if (error.field === "cursor") return navigate({ cursors: [] }, { replace: true });
    const isStillApt = state.page && isSameList(state.page.view, view);
    update({ outage: error.message, page: isStillApt ? state.page : null });
  }
  refreshing = null;
  last = { endedAt: performance.now(), took: performance.now() - startedAt };
  if (view.id && !state.opened && !state.outage) {
    closeDocument();
    notify("There is no such document, or you may not view it.");
  }
}

const placeOfOpened = () => state.page?.documents.findIndex(({ id }) => id === state.view.id) ?? -1;

/** `step` is 1 for the next older document, and -1 for the next newer. */
export function hasNeighbour(step) {
  if (placeOfOpened() < 0) return false;
  const { documents, next, view } = state.page;
  return Boolean(documents[placeOfOpened() + step] ?? (step > 0 ? next : view.cursors.length));
}

export async function openNeighbour(step) {
  if (!hasNeighbour(step)) return;
  const { documents, next, view } = state.page;
  const near = documents[placeOfOpened() + step];
  if (near) return navigate({ id: near.id }, { replace: true });
  const { id } = state.view;
  const cursors = step > 0 ? [...view.cursors, next] : view.cursors.slice(0, -1);
  const page = await fetchList({ ...view, cursors }).catch(() => null);
  const doc = page?.documents.at(step > 0 ? 0 : -1);
  if (!doc || id !== state.view.id) return;
  update({ page });
  navigate({ cursors, id: doc.id }, { replace: true });
}

function pause() {
  const isUploading = ownUploads().some(isUnderWay);
  if (document.hidden && !isUploading) return Infinity;
  if (state.outage) return PAUSE_MS.outage;
  const shown = [state.opened, ...(state.page?.documents ?? [])];
  const isBusy =
    isUploading || state.retried.length || shown.some((doc) => api.UNFINISHED.includes(doc?.state));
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

export async function retryDocument(doc) {
  const { token } = state;
  try {
    await withToken(api.retry, doc.id);
  } catch (error) {
    if (token === state.token) notify(`${nameOf(doc)} was not retried. ${error.message}`);
    return;
  }
  update({ retried: [...state.retried, doc.id], notice: "" });
  refresh();
}
