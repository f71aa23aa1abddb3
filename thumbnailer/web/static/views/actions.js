// The Retry and Delete buttons, which a card and the detail view both have.

import { retryDocument } from "../model/library.js";
import { nameOf } from "../model/names.js";
import { state } from "../model/state.js";
import { $ } from "./dom.js";
import { askToDelete } from "./selection.js";

// No engine or setting could give such a file a picture.
const FINAL_CODES = ["encrypted", "empty"];

export function drawActions(element, doc) {
  const [retry, remove] = [$(".retry", element), $(".delete", element)];
  retry.hidden = doc.error ? FINAL_CODES.includes(doc.error.code) : doc.state !== "pending";
  retry.ariaLabel = `Retry ${nameOf(doc)}`;
  retry.onclick = () => retryDocument(doc);
  remove.ariaLabel = `Delete ${nameOf(doc)}`;
  remove.ariaDisabled = Boolean(state.deletion);
  remove.onclick = () => state.deletion || askToDelete([doc]);
}
