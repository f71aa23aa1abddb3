// The documents that are selected, and their deletion.

import { closeDocument } from "./address.js";
import * as api from "./api.js";
import { refresh } from "./library.js";
import { nameOf } from "./names.js";
import { withToken } from "./session.js";
import { notify, state, update } from "./state.js";
import { discard } from "./uploads.js";

/** Each of `documents` has an `id` and a `name`. */
export function select(documents, isSelected = true) {
  for (const { id, name } of documents) {
    if (isSelected) state.selected.set(id, { id, name });
    else state.selected.delete(id);
  }
  update({ selected: state.selected });
}

export function selectOnly(documents) {
  state.selected.clear();
  select(documents);
}

/** Deletes these and no others. At the first failure it stops, and the rest stay selected. */
export async function deleteDocuments(documents) {
  if (state.deletion) return;
  const { token } = state;
  const deletion = { done: 0, total: documents.length, isStopped: false };
  update({ deletion, notice: "" });
  for (const doc of documents) {
    if (deletion.isStopped || token !== state.token) break;
    try {
      await withToken(api.remove, doc.id);
    } catch (error) {
      const rest = deletion.total - deletion.done - 1;
      const which = rest ? `${nameOf(doc)} and ${rest} more were` : `${nameOf(doc)} was`;
      if (token === state.token) notify(`${which} not deleted. ${error.message}`);
      break;
    }
    deletion.done += 1;
    discard(state.uploads.filter(({ documentId }) => documentId === doc.id));
    select([doc], false);
    if (state.view.id === doc.id) closeDocument();
  }
  update({ deletion: null });
  refresh();
}

export function stopDeleting() {
  if (state.deletion) state.deletion.isStopped = true;
}
