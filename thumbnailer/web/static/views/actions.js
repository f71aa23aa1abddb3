// The Retry and Delete buttons, which a card and the detail view both have.

import { deleteDocument, retryDocument } from "../model/library.js";
import { askFirst } from "./confirm.js";
import { $ } from "./dom.js";
import { nameOf } from "./wording.js";

// No engine or setting could give such a file a picture.
const FINAL_CODES = ["encrypted", "empty"];

export function drawActions(element, doc) {
  const [retry, remove] = [$(".retry", element), $(".delete", element)];
  retry.hidden = doc.error ? FINAL_CODES.includes(doc.error.code) : doc.state !== "pending";
  retry.ariaLabel = `Retry ${nameOf(doc)}`;
  retry.onclick = () => retryDocument(doc);
  remove.ariaLabel = `Delete ${nameOf(doc)}`;
  remove.onclick = () => {
    const question = `Delete ${nameOf(doc)}?`;
    const consequence = "It is removed for everyone. This cannot be undone.";
    askFirst({ question, consequence, action: "Delete" }, () => deleteDocument(doc));
  };
}
