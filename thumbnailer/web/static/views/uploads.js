// The panel that counts the files added in this tab, and lists those being sent or in trouble.

import { navigate } from "../model/address.js";
import { stopReading } from "../model/dropped.js";
import { nameOf } from "../model/names.js";
import { selectOnly } from "../model/selection.js";
import { state } from "../model/state.js";
import {
  discard,
  heldUploads,
  isOnlyHere,
  isQueued,
  isUnsent,
  justAdded,
  ownUploads,
  retryUploads,
} from "../model/uploads.js";
import { askFirst } from "./confirm.js";
import { $, fromTemplate, KeyedList, setText, showText } from "./dom.js";
import { drawName } from "./name.js";
import { count } from "./wording.js";

// In this order, and then those that were already there. The others are only counted.
const LISTED = ["unsent", "sending", "failed"];
const isOnItsWay = (upload) => isOnlyHere(upload) && !isUnsent(upload);

const panel = $("#uploads");
const rows = new KeyedList($("ul", panel), createRow);
let drawnUnsent = 0;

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
$(".stop", panel).onclick = () => discardWithConsent(() => ownUploads().filter(isOnItsWay));
$(".just-added", panel).onclick = () => selectOnly(justAdded());

export function noteOn({ status, progress, problem, wasThere }) {
  if (status === "waiting") return "Waiting…";
  if (status === "sending") return `Sending… ${Math.floor(progress * 100)}%`;
  if (status === "unsent") return `Not sent. ${problem}`;
  return [wasThere && "It was already there.", problem].filter(Boolean).join(" ");
}

function createRow() {
  const element = fromTemplate("#upload");
  const [retryButton, remove, show] = element.querySelectorAll("button");
  let note;
  function draw(upload) {
    if (note === noteOn(upload)) return; // There may be thousands of rows.
    note = noteOn(upload);
    const name = nameOf(upload);
    element.dataset.status = upload.status;
    drawName($(".name", element), name);
    setText($(".note", element), note);
    retryButton.hidden = remove.hidden = !isUnsent(upload);
    show.hidden = !upload.documentId;
    retryButton.ariaLabel = `Retry ${name}`;
    remove.ariaLabel = `Remove ${name}`;
    show.ariaLabel = `Show ${name}`;
    retryButton.onclick = () => retry([upload]);
    remove.onclick = () => discard([upload]);
    show.onclick = () => navigate({ id: upload.documentId });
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
  const [done, failed, unsent] = ["ready", "failed", "unsent"].map((each) => having(each).length);
  const there = uploads.filter(({ wasThere }) => wasThere);
  const toSend = uploads.filter(isOnItsWay).length;
  const added = state.token ? justAdded().length : 0;
  const toRender = uploads.filter(isQueued).length;

  const summary = [
    `${done.toLocaleString()} of ${uploads.length.toLocaleString()} done`,
    ...tally({ failed, "not sent": unsent, "already there": there.length }),
  ];
  const remaining = tally({ "to send": toSend, "to render": toRender });
  if (foldersBeingRead) remaining.unshift("Reading the folder…");
  panel.hidden = !(uploads.length || foldersBeingRead);
  $(".stop", panel).hidden = !(toSend || foldersBeingRead);
  showText($(".just-added", panel), added && `Select the ${count(added, "file")} just added`);
  setText($(".summary", panel), summary.join(", "));
  showText($(".remaining", panel), remaining.join(", "));
  $(".retry-all", panel).hidden = unsent < 2;
  $(".close", panel).ariaLabel =
    foldersBeingRead || uploads.some(isOnlyHere) ? "Stop and close" : "Close";
  for (const [part, number] of Object.entries({
    done,
    failed: failed + unsent,
    sent: toRender,
  })) {
    $(`.bar .${part}`, panel).style.width = `${(100 * number) / (uploads.length || 1)}%`;
  }

  // The latest problem comes first, and is never folded or scrolled out of sight.
  rows.draw([...new Set([...LISTED.flatMap((status) => having(status).reverse()), ...there])]);
  $(".toggle", panel).hidden = !rows.element.children.length;
  if (unsent > drawnUnsent) {
    setExpanded(true);
    rows.element.scrollTop = 0;
  }
  drawnUnsent = unsent;
}
