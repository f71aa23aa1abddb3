// Messages at the foot of the window, where they show however far the page is scrolled.

import { notify } from "../model/state.js";
import { heldUploads } from "../model/uploads.js";
import { $, setText } from "./dom.js";
import { discardWithConsent } from "./uploads.js";
import { count } from "./wording.js";

$("#notice button").onclick = () => notify("");
$("#held button").onclick = () => discardWithConsent(heldUploads);

function drawMessage(element, text) {
  element.hidden = !text;
  setText($("p", element), text);
}

function aboutHeld(held) {
  if (!held.length) return "";
  const subjects = [...new Set(held.map(({ subject }) => subject))].join(" or ");
  return `Keeping ${count(held.length, "unsent file")} until ${subjects} signs in here again.`;
}

export function drawNotices({ outage, notice }) {
  drawMessage($("#outage"), outage && `${outage} Trying again…`);
  drawMessage($("#notice"), notice);
  drawMessage($("#held"), aboutHeld(heldUploads()));
}
