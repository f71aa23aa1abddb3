// The open document: its pages or its largest picture, and all that is known of it.

import { closeDocument as close } from "../model/address.js";
import { hasNeighbour, openNeighbour as move } from "../model/library.js";
import { turnTo } from "../model/reader.js";
import { state } from "../model/state.js";
import { drawActions } from "./actions.js";
import { $, setText, showText } from "./dom.js";
import { drawReader, turnBy } from "./reader.js";
import { fullDate, nameOf, pagesOf, STATE_NAMES } from "./wording.js";

const dialog = $("#detail");
let drawn;

const hasPreview = ({ thumbnail }) => thumbnail?.sizes.length > 1;

$(".previous", dialog).onclick = () => move(-1);
$(".next", dialog).onclick = () => move(1);
$(".close", dialog).onclick = close;
dialog.oncancel = () => close();
dialog.onmousedown = ({ target }) => {
  if (target === dialog) close(); // its content fills it, so this is the backdrop
};
// Past a document's first or last page, the arrows go on to its neighbour.
const KEYS = {
  ArrowLeft: () => turnBy(-1) || move(-1),
  ArrowRight: () => (!state.reader?.isUncountable && turnBy(1)) || move(1),
  PageUp: () => turnBy(-1),
  PageDown: () => turnBy(1),
  Home: () => turnTo(1),
  End: () => turnTo(state.reader?.count),
};
dialog.onkeydown = (event) => {
  if (!KEYS[event.key] || event.altKey || event.ctrlKey || event.metaKey || event.shiftKey) return;
  event.preventDefault();
  KEYS[event.key]();
};

function factsOf(doc) {
  const [added, updated] = [doc.created_at, doc.updated_at].map(fullDate);
  return {
    state: STATE_NAMES[doc.state],
    format: doc.format?.toUpperCase(),
    pages: pagesOf(doc),
    added,
    updated: updated === added ? "" : updated,
    code: doc.error?.code,
    id: doc.id,
  };
}

export function drawDetail({ opened: doc, page, notice, outage, reader }) {
  if (!doc) return closeAndClear();
  dialog.classList.toggle("has-pages", Boolean(reader));
  // By the whole page, so that the buttons stay in place from one document to the next.
  dialog.classList.toggle("is-large", [doc, ...(page?.documents ?? [])].some(hasPreview));
  // The page's own messages are behind the dialog.
  showText($(".notice", dialog), notice);
  showText($(".outage", dialog), outage && `${outage} Trying again…`);
  $(".previous", dialog).disabled = !hasNeighbour(-1);
  $(".next", dialog).disabled = !hasNeighbour(1);
  if (doc !== drawn) drawDocument(doc);
  if (!dialog.open) dialog.showModal();
  drawReader(state);
}

/** The next to use this tab may be another subject. */
function closeAndClear() {
  drawn = null;
  dialog.close();
  drawReader(state);
  for (const part of dialog.querySelectorAll("h2, dd, .error, .notice, .problem")) {
    part.replaceChildren();
  }
  for (const button of dialog.querySelectorAll(".buttons button")) button.ariaLabel = null;
}

function drawDocument(doc) {
  drawn = doc;
  dialog.dataset.state = doc.state;
  setText($("h2", dialog), nameOf(doc));
  showText($(".error", dialog), doc.error?.message);
  $(".about .incomplete", dialog).hidden = !doc.thumbnail?.incomplete;
  for (const [fact, text] of Object.entries(factsOf(doc))) {
    const value = $(`[data-fact=${fact}]`, dialog);
    setText(value, text ?? "");
    value.parentElement.hidden = !text;
  }
  drawActions(dialog, doc);
}
