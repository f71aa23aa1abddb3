// The gallery. An event calls the model, the model updates its state, and every view redraws.

import { readAddress } from "./model/address.js";
import { keepCurrent } from "./model/library.js";
import { restoreSession } from "./model/session.js";
import { onUpdate, state } from "./model/state.js";
import { isOnlyHere } from "./model/uploads.js";
import { drawDetail } from "./views/detail.js";
import { keepingFocus } from "./views/dom.js";
import "./views/drop.js";
import { drawGrid } from "./views/grid.js";
import { drawHeader } from "./views/header.js";
import { drawNotices } from "./views/notices.js";
import { drawSignIn, signInWith } from "./views/sign-in.js";
import { drawUploads } from "./views/uploads.js";

// The detail view closes first, so that the focus is back on a card before that is removed.
const VIEWS = [drawDetail, drawHeader, drawSignIn, drawGrid, drawUploads, drawNotices];

let isDrawn = true;

function draw() {
  isDrawn = true;
  keepingFocus(() => {
    for (const drawView of VIEWS) drawView(state);
  });
}

/** Returns whether the address held a token. */
function followAddress() {
  const token = readAddress();
  if (token) signInWith(token);
  return Boolean(token);
}

onUpdate(() => {
  if (isDrawn) requestAnimationFrame(draw);
  isDrawn = false;
});
addEventListener("hashchange", followAddress);
addEventListener("beforeunload", (event) => {
  if (state.uploads.some(isOnlyHere)) event.preventDefault();
});

keepCurrent();
if (!followAddress()) restoreSession();
