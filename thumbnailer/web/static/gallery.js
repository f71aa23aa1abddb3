// The gallery. An event calls the model, the model updates its state, and every view redraws.

import { readAddress } from "./model/address.js";
import { keepCurrent } from "./model/library.js";
import { restoreSession } from "./model/session.js";
import { onUpdate, state } from "./model/state.js";
import { isOnlyHere, noteUnsent, reportUnsent } from "./model/uploads.js";
import { drawDetail } from "./views/detail.js";
import { keepingFocus } from "./views/dom.js";
import "./views/drop.js";
import { drawGrid } from "./views/grid.js";
import { drawHeader } from "./views/header.js";
import { drawNotices } from "./views/notices.js";
import { drawSelection } from "./views/selection.js";
import { drawSignIn, signInWith } from "./views/sign-in.js";
import { drawUploads } from "./views/uploads.js";

// The detail view closes first, so that the focus is back on a card before that is removed.
const VIEWS = [
  drawDetail,
  drawHeader,
  drawSignIn,
  drawGrid,
  drawUploads,
  drawSelection,
  drawNotices,
];

let isDrawn = true;

function draw() {
  isDrawn = true;
  keepingFocus(() => {
    for (const drawView of VIEWS) drawView(state);
  });
}

function followAddress() {
  const token = readAddress();
  if (token) signInWith(token);
}

onUpdate(() => {
  if (isDrawn) requestAnimationFrame(draw);
  isDrawn = false;
});
addEventListener("popstate", followAddress);
addEventListener("beforeunload", (event) => {
  if (state.foldersBeingRead || state.uploads.some(isOnlyHere)) event.preventDefault();
});
// The browser may keep this page for Back, and by then its user may have signed out. So it is left
// with nothing to show or to do, and starts afresh if it returns.
addEventListener("pagehide", () => {
  noteUnsent();
  Object.assign(state, { token: "", uploads: [], foldersBeingRead: 0 });
  document.body.hidden = true;
});
addEventListener("pageshow", ({ persisted }) => persisted && location.reload());

restoreSession();
keepCurrent();
followAddress();
reportUnsent();
