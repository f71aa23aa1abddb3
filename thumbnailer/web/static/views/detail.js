// The open document: its pages, and all that is known of it.

import { closeDocument as close } from "../model/address.js";
import { hasNeighbour, openNeighbour as move } from "../model/library.js";
import { nameOf } from "../model/names.js";
import { state } from "../model/state.js";
import { addVersion, isOnlyHere, ownUploads } from "../model/uploads.js";
import { drawActions } from "./actions.js";
import { askFirst } from "./confirm.js";
import { $, setText, showText } from "./dom.js";
import { drawName } from "./name.js";
import { drawReader } from "./reader.js";
import { noteOn } from "./uploads.js";
import { fullDate, pagesOf, STATE_NAMES } from "./wording.js";

const TITLE = document.title;

const dialog = $("#detail");
const more = $(".more", dialog);
let drawn;

$(".previous", dialog).onclick = () => move(-1);
$(".next", dialog).onclick = () => move(1);
$(".close", dialog).onclick = close;
more.onclick = () => {
  more.ariaExpanded = more.ariaExpanded !== "true";
};
dialog.oncancel = ({ target }) => target === dialog && close(); // A file chooser cancels too.
dialog.onmousedown = ({ target }) => {
  if (target === dialog) close(); // its content fills it, so this is the backdrop
};

const extensionOf = (name) => name.match(/\.[^./]*$/)?.[0].toLowerCase();

$(".new-version", dialog).onclick = () => $("#version").click();
$("#version").onchange = ({ target }) => {
  const [doc, [file]] = [state.opened, target.files];
  target.value = "";
  if (!doc || !file) return;
  // A name with the old type's extension would mislead.
  const name = extensionOf(file.name) === extensionOf(doc.name) ? doc.name : file.name;
  const question = `Replace ${nameOf(doc)} with ${nameOf(file)}?`;
  const consequence = `Its present content is lost, for its owner and for everyone else.${
    name === doc.name ? "" : " It takes the new file’s name."
  }`;
  askFirst({ question, consequence, action: "Replace" }, () => addVersion(doc.id, name, file));
};

function factsOf(doc) {
  const [added, updated] = [doc.created_at, doc.updated_at].map(fullDate);
  return {
    name: nameOf(doc),
    state: STATE_NAMES[doc.state],
    format: doc.format?.toUpperCase(),
    pages: pagesOf(doc),
    added,
    updated: updated === added ? "" : updated,
    code: doc.error?.code,
    id: doc.id,
  };
}

export function drawDetail({ opened: doc, notice, outage }) {
  document.title = doc ? `${nameOf(doc)} – ${TITLE}` : TITLE;
  drawReader(state);
  if (!doc) return closeAndClear();
  // The page's own messages are behind the dialog.
  showText($(".notice", dialog), notice);
  showText($(".outage", dialog), outage && `${outage} Trying again…`);
  const version = ownUploads().findLast((each) => each.replaces === doc.id && isOnlyHere(each));
  showText($(".sending", dialog), version && `New version: ${noteOn(version)}`);
  $(".previous", dialog).disabled = !hasNeighbour(-1);
  $(".next", dialog).disabled = !hasNeighbour(1);
  if (doc !== drawn) drawDocument(doc);
  drawActions(dialog, doc);
  if (dialog.open) return;
  dialog.showModal();
  $("#reader").focus();
}

/** The next to use this tab may be another subject. */
function closeAndClear() {
  drawn = null;
  dialog.close();
  more.ariaExpanded = false;
  drawName($("h2", dialog), "");
  for (const part of dialog.querySelectorAll("dd, .callouts p")) part.replaceChildren();
  for (const button of dialog.querySelectorAll(".buttons button")) button.ariaLabel = null;
}

function drawDocument(doc) {
  drawn = doc;
  drawName($("h2", dialog), nameOf(doc));
  showText($(".error", dialog), doc.error?.message);
  $(".about .incomplete", dialog).hidden = !doc.thumbnail?.incomplete;
  for (const [fact, text] of Object.entries(factsOf(doc))) {
    const value = $(`[data-fact=${fact}]`, dialog);
    setText(value, text ?? "");
    value.parentElement.hidden = !text;
  }
}
