// Keeps the view in the address. In its fragment: that reaches no log, and opening a link with a
// new token then reloads nothing, so unsent files survive it.

import { UNFINISHED } from "./api.js";
import { state, update } from "./state.js";

/** The states that each filter shows. */
export const FILTERS = { all: [], ready: ["ready"], queued: UNFINISHED, failed: ["failed"] };
export const HOME = { filter: "all", search: "", cursors: [], id: "", pageNumber: 1 };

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
  const fields = new URLSearchParams(location.hash.slice(1));
  const view = {
    filter: Object.hasOwn(FILTERS, fields.get("filter")) ? fields.get("filter") : HOME.filter,
    search: fields.get("search") ?? "",
    cursors: fields.getAll("after"),
    id: fields.get("document") ?? "",
    pageNumber: Number(fields.get("page")?.match(/^[1-9]\d{0,8}$/)?.[0] ?? 1),
  };
  navigate(view, { replace: true });
  return fields.get("token");
}

export function navigate(changes, { replace = false } = {}) {
  const view = { ...state.view, ...("id" in changes && { pageNumber: 1 }), ...changes };
  history[replace ? "replaceState" : "pushState"](null, "", addressOf(view));
  const known = [state.opened, ...(state.page?.documents ?? [])];
  update({ view, opened: known.find((doc) => doc?.id === view.id) ?? null });
}

/** Whether two views list the same documents, whichever of them is open. */
export function isSameList(one, other) {
  return addressOf({ ...one, id: "" }) === addressOf({ ...other, id: "" });
}
