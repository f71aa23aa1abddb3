// Gives the open document to the viewer, and keeps its page in the address.

import { navigate } from "../model/address.js";
import { state } from "../model/state.js";
import { $ } from "./dom.js";

// A browser ignores a page that changes its address too often, as scrolling would.
const ADDRESS_PAUSE_MS = 200;

const viewer = $("#reader");
let shown = {};
let noting;

viewer.addEventListener("thumbnailer-page", ({ detail: { page } }) => {
  const id = viewer.document;
  clearTimeout(noting);
  noting = setTimeout(() => {
    if (id !== state.view.id || page === state.view.pageNumber) return;
    shown.pageNumber = page;
    navigate({ pageNumber: page }, { replace: true });
  }, ADDRESS_PAUSE_MS);
});

export function drawReader({ opened: doc, token, view: { pageNumber } }) {
  const now = { id: doc?.id, updatedAt: doc?.updated_at, pageNumber };
  Object.assign(viewer, { token: doc && token, document: now.id });
  if (now.id !== shown.id || pageNumber !== shown.pageNumber) viewer.page = pageNumber;
  else if (now.updatedAt !== shown.updatedAt) viewer.refresh();
  shown = now;
}
