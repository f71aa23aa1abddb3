// Keeps the view in the address. In its fragment: that reaches no log, and opening a link with a
// new token then reloads nothing, so unsent files survive it.

import { UNFINISHED } from "./api.js";
import { HOME, state, update } from "./state.js";

/** The states that each filter shows. */
export const FILTERS = { all: [], ready: ["ready"], queued: UNFINISHED, failed: ["failed"] };

function addressOf({ filter, search, cursors, id, pageNumber }) {
  const fields = [
    ["filter", filter === HOME.filter ? "" : filter],
    ["search", search],
    ...cursors.map((cursor) => ["after", cursor]),
    ["document", id],
    ["page", id && pageNumber > 1 && pageNumber],
  ];
  const fragment = new URLSearchParams(fields.filter(([, value]) => value)).toString();
  return location.pathname + location.search + (fragment && `#${fragment}`);
}

/** Takes the view from the address, and returns the token that was there, if any. */
export function readAddress() {
  // We cannot erase the tab's history, so each entry names its subject, and only they see its view.
  const entry = history.state ?? {};
  const isForeign = entry.subject && entry.subject !== state.subject;
  const fields = new URLSearchParams(isForeign ? "" : location.hash.slice(1));
  const view = {
    filter: Object.hasOwn(FILTERS, fields.get("filter")) ? fields.get("filter") : HOME.filter,
    search: fields.get("search") ?? "",
    cursors: fields.getAll("after"),
    id: fields.get("document") ?? "",
    pageNumber: Number(fields.get("page")?.match(/^[1-9]\d{0,8}$/)?.[0] ?? 1),
  };
  show(view, "replaceState", isForeign ? {} : entry);
  return fields.get("token");
}

export function navigate(changes, { replace = false } = {}) {
  const view = { ...state.view, ...("id" in changes && { pageNumber: 1 }), ...changes };
  const staysInList = isSameList(view, state.view);
  noteScroll();
  // Whether the entry before this one is the same list, with no document open.
  const followsList = staysInList && (replace ? history.state?.followsList : !state.view.id);
  show(view, replace ? "replaceState" : "pushState", {
    followsList,
    top: staysInList ? scrollY : 0,
  });
}

/** This leaves the history as it was before the document was opened. */
export function closeDocument() {
  if (!state.view.id) return;
  const { followsList } = history.state ?? {};
  navigate({ id: "" }, { replace: true });
  if (followsList) history.back();
}

/** Records how far this entry of the history is scrolled, once its list is showing. */
export function noteScroll() {
  if (!state.page || !isSameList(state.page.view, state.view)) return;
  history.replaceState({ ...history.state, top: scrollY }, "");
}

function show(view, method, entry) {
  history[method]({ ...entry, subject: state.subject }, "", addressOf(view));
  const known = [state.opened, ...(state.page?.documents ?? [])];
  const opened = known.find((doc) => doc?.id === view.id) ?? null;
  // A notice is about what was on the screen.
  const hasMovedOn = view.id !== state.view.id || !isSameList(view, state.view);
  update({ view, opened, top: entry.top ?? 0, ...(hasMovedOn && { notice: "" }) });
}

/** Whether two views list the same documents, whichever of them is open. */
export function isSameList(one, other) {
  return addressOf({ ...one, id: "" }) === addressOf({ ...other, id: "" });
}
