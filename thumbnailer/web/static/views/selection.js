// The bar for the selected documents, and the question before any is deleted.

import { nameOf } from "../model/names.js";
import { deleteDocuments, select, selectOnly, stopDeleting } from "../model/selection.js";
import { state } from "../model/state.js";
import { askFirst } from "./confirm.js";
import { $, setText } from "./dom.js";
import { count } from "./wording.js";

const bar = $("#selection");
const progress = $("#deletion");

export function askToDelete(documents) {
  const isOne = documents.length === 1;
  const question = `Delete ${isOne ? nameOf(documents[0]) : count(documents.length, "document")}?`;
  const consequence = `${isOne ? "It is" : "They are"} removed for everyone. This cannot be undone.`;
  const names = isOne ? [] : documents.map(nameOf);
  askFirst({ question, consequence, names, action: "Delete" }, () => deleteDocuments(documents));
}

$(".all", bar).onclick = () => select(state.page?.documents ?? []);
$(".delete", bar).onclick = () => askToDelete([...state.selected.values()]);
$(".clear", bar).onclick = () => selectOnly([]);
$("button", progress).onclick = stopDeleting;

export function drawSelection({ selected, deletion }) {
  document.body.classList.toggle("is-selecting", selected.size > 0);
  bar.hidden = !selected.size || Boolean(deletion);
  setText($("p", bar), `${selected.size.toLocaleString()} selected`);
  progress.hidden = !deletion;
  if (!deletion) return;
  const { done, total } = deletion;
  setText($("p", progress), `Deleted ${done.toLocaleString()} of ${total.toLocaleString()}…`);
  Object.assign($("progress", progress), { max: total, value: done });
}
