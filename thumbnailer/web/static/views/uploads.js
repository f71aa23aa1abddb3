// The panel that counts the files added in this tab, and lists those being sent or in trouble.

import { navigate } from "../model/address.js";
import { stopReading } from "../model/dropped.js";
import { undoBatch } from "../model/library.js";
import { state } from "../model/state.js";
import {
  discard,
  heldUploads,
  isClash,
  isOnlyHere,
  isQueued,
  isUnsent,
  keepBoth,
  ownUploads,
  replaceNamesakes,
  retryUploads,
} from "../model/uploads.js";
import { askFirst } from "./confirm.js";
import { $, fromTemplate, KeyedList, setText, showText } from "./dom.js";
import { drawName } from "./name.js";
import { count } from "./wording.js";

// In this order. The others are only counted.
const LISTED = ["clash", "unsent", "sending", "failed", "missing"];

const panel = $("#uploads");
const rows = new KeyedList($("ul", panel), createRow);
let drawnTroubled = 0;

/** Asks first if a file would be lost. `choose` is a function, as the uploads go on meanwhile. */
export function discardWithConsent(choose, { action = "Leave unsent", afterwards } = {}) {
  function proceed() {
    if (choose !== heldUploads) stopReading();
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
$(".replace-all", panel).onclick = () => replaceNamesakes(ownUploads().filter(isClash));
$(".keep-all", panel).onclick = () => keepBoth(ownUploads().filter(isClash));
$(".undo", panel).onclick = () => {
  const kept = ownUploads().some(({ plan }) => plan === "replace" || plan === "same");
  const question = `Undo adding ${count(ownUploads().filter(isUndoable).length, "file")}?`;
  const consequence = `Sending stops, and the documents that they added are deleted for everyone.${
    kept ? " Those that were there before stay, also if they were replaced." : ""
  }`;
  askFirst({ question, consequence, action: "Delete them" }, () => {
    stopReading();
    undoBatch();
  });
};

const isUndoable = ({ plan, status }) => status !== "missing" && (!plan || plan === "create");

function noteOn({ status, progress, problem }) {
  if (status === "sending") return `Sending… ${Math.floor(progress * 100)}%`;
  return status === "unsent" ? `Not sent. ${problem}` : problem;
}

function createRow() {
  const element = fromTemplate("#upload");
  const [retryButton, replace, keep, remove, show] = element.querySelectorAll("button");
  let note;
  function draw(upload) {
    if (note === noteOn(upload)) return; // There may be thousands of rows.
    note = noteOn(upload);
    element.dataset.status = upload.status;
    drawName($(".name", element), upload.name);
    setText($(".note", element), note);
    retryButton.hidden = !isUnsent(upload);
    replace.hidden = keep.hidden = !isClash(upload);
    remove.hidden = !["unsent", "clash", "missing"].includes(upload.status);
    replace.ariaLabel = `Replace ${upload.name}`;
    keep.ariaLabel = `Keep both ${upload.name}`;
    replace.onclick = () => replaceNamesakes([upload]);
    keep.onclick = () => keepBoth([upload]);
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

export function drawUploads({ foldersBeingRead }) {
  const uploads = ownUploads();
  const having = (status) => uploads.filter((upload) => upload.status === status);
  const [done, failed, unsent, clashes, missing] = [
    "ready",
    "failed",
    "unsent",
    "clash",
    "missing",
  ].map((status) => having(status).length);
  const toSend = uploads.filter(isOnlyHere).length - unsent - clashes;
  const troubled = unsent + clashes + missing;
  const toRender = uploads.filter(isQueued).length;

  const summary = [
    `${done.toLocaleString()} of ${uploads.length.toLocaleString()} done`,
    ...tally({ failed, "not sent": unsent, "never arrived": missing, "to decide": clashes }),
  ];
  const remaining = tally({ "to send": toSend, "to render": toRender });
  if (foldersBeingRead) remaining.unshift("Reading the folder…");
  panel.hidden = !(uploads.length || foldersBeingRead);
  $(".clashes", panel).hidden = clashes < 2;
  $(".undo", panel).hidden = !(state.token && uploads.some(isUndoable));
  setText($(".summary", panel), summary.join(", "));
  showText($(".remaining", panel), remaining.join(", "));
  $(".retry-all", panel).hidden = unsent < 2;
  $(".close", panel).ariaLabel =
    foldersBeingRead || uploads.some(isOnlyHere) ? "Stop and close" : "Close";
  for (const [part, number] of Object.entries({
    done,
    failed: failed + troubled,
    sent: toRender,
  })) {
    $(`.bar .${part}`, panel).style.width = `${(100 * number) / (uploads.length || 1)}%`;
  }

  // The latest problem comes first, and is never folded or scrolled out of sight.
  rows.draw(LISTED.flatMap((status) => having(status).reverse()));
  $(".toggle", panel).hidden = !rows.element.children.length;
  if (troubled > drawnTroubled) {
    setExpanded(true);
    rows.element.scrollTop = 0;
  }
  drawnTroubled = troubled;
}
