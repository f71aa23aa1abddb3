// The panel that counts the files added in this tab, and lists those being sent or in trouble.

import { navigate } from "../model/address.js";
import { state } from "../model/state.js";
import {
  discard,
  isFinished,
  isOnlyHere,
  isQueued,
  isUnsent,
  ownUploads,
  retryUploads,
} from "../model/uploads.js";
import { askFirst } from "./confirm.js";
import { $, fromTemplate, KeyedList, setText, showText } from "./dom.js";
import { drawName } from "./name.js";
import { count } from "./wording.js";

// In this order. The others are only counted.
const LISTED = ["unsent", "sending", "failed"];

const panel = $("#uploads");
const rows = new KeyedList($("ul", panel), createRow);
let drawnUnsent = 0;

/** Asks first if a file would be lost. `choose` is a function, as the uploads go on meanwhile. */
export function discardWithConsent(choose, { action = "Leave unsent", afterwards } = {}) {
  function proceed() {
    discard(choose());
    afterwards?.();
  }
  const lost = choose().filter(isOnlyHere).length;
  if (!lost) return proceed();
  const question = `Leave ${count(lost, "file")} unsent?`;
  askFirst({ question, consequence: "Those that were sent stay in the library.", action }, proceed);
}

function retry(uploads) {
  if (state.token) retryUploads(uploads);
  else $("#token").focus();
}

function setExpanded(isExpanded) {
  $(".toggle", panel).ariaExpanded = isExpanded;
  rows.element.hidden = !isExpanded;
}

$(".toggle", panel).onclick = () => setExpanded(rows.element.hidden);
$(".retry-all", panel).onclick = () => retry(ownUploads().filter(isUnsent));
$(".close", panel).onclick = () => discardWithConsent(ownUploads);

function noteOn({ status, progress, problem }) {
  if (status === "sending") return `Sending… ${Math.floor(progress * 100)}%`;
  return status === "unsent" ? `Not sent. ${problem}` : problem;
}

function createRow() {
  const element = fromTemplate("#upload");
  const [retryButton, remove, show] = element.querySelectorAll("button");
  let note;
  function draw(upload) {
    if (note === noteOn(upload)) return; // there may be thousands of rows
    note = noteOn(upload);
    element.dataset.status = upload.status;
    drawName($(".name", element), upload.name);
    setText($(".note", element), note);
    retryButton.hidden = remove.hidden = !isUnsent(upload);
    show.hidden = upload.status !== "failed";
    retryButton.ariaLabel = `Retry ${upload.name}`;
    remove.ariaLabel = `Remove ${upload.name}`;
    show.ariaLabel = `Show ${upload.name}`;
    retryButton.onclick = () => retry([upload]);
    remove.onclick = () => discard([upload]);
    show.onclick = () => navigate({ id: upload.id });
  }
  return { element, draw };
}

/** "2 failed" for `{ failed: 2 }`, and nothing for a zero. No line breaks inside one. */
const tally = (numbers) =>
  Object.entries(numbers)
    .filter(([, number]) => number)
    .map(([words, number]) => `${number.toLocaleString()} ${words}`.replaceAll(" ", "\u00a0"));

export function drawUploads() {
  const uploads = ownUploads();
  const having = (status) => uploads.filter((upload) => upload.status === status);
  const [done, failed, unsent] = ["ready", "failed", "unsent"].map(
    (status) => having(status).length,
  );
  const toSend = uploads.filter(isOnlyHere).length - unsent;
  const toDraw = uploads.filter(isQueued).length;

  const summary = [
    `${done.toLocaleString()} of ${uploads.length.toLocaleString()} done`,
    ...tally({ failed, "not sent": unsent }),
  ];
  const remaining = tally({ "to send": toSend, "to draw": toDraw });
  panel.hidden = !uploads.length;
  setText($(".summary", panel), summary.join(", "));
  showText($(".remaining", panel), remaining.join(", "));
  $(".retry-all", panel).hidden = unsent < 2;
  $(".close", panel).ariaLabel = uploads.every(isFinished) ? "Close" : "Stop and close";
  for (const [part, number] of Object.entries({ done, failed: failed + unsent, sent: toDraw })) {
    $(`.bar .${part}`, panel).style.width = `${(100 * number) / (uploads.length || 1)}%`;
  }

  // The latest problem comes first, and is never folded or scrolled out of sight.
  rows.draw(LISTED.flatMap((status) => having(status).reverse()));
  $(".toggle", panel).hidden = !rows.element.children.length;
  if (unsent > drawnUnsent) {
    setExpanded(true);
    rows.element.scrollTop = 0;
  }
  drawnUnsent = unsent;
}
