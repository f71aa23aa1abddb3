// Turns what was dropped into uploads.

import { notify, state } from "./state.js";
import { addFiles } from "./uploads.js";

// What a file manager does not show either.
const HIDDEN = /^(\.|~\$|Thumbs\.db$|desktop\.ini$)/i;

async function childrenOf(folder) {
  const reader = folder.createReader();
  const children = [];
  for (;;) {
    const some = await new Promise((resolve, reject) => reader.readEntries(resolve, reject));
    if (!some.length) break;
    children.push(...some.filter(({ name }) => !HIDDEN.test(name)));
  }
  return children.sort((one, other) => one.name.localeCompare(other.name, [], { numeric: true }));
}

async function collect(entry, found) {
  const name = entry.fullPath.slice(1);
  try {
    if (entry.isDirectory) {
      for (const child of await childrenOf(entry)) await collect(child, found);
    } else {
      const file = await new Promise((resolve, reject) => entry.file(resolve, reject));
      found.files.push({ name, file });
    }
  } catch {
    found.unreadable.push(name);
  }
}

/** A file in a folder is named by its path, which tells it from its namesakes. */
export async function addDropped({ items }) {
  // Both before the first wait: the items are emptied then, and the subject may change.
  const { subject } = state;
  const dropped = [...items].map((item) => [item.webkitGetAsEntry(), item.getAsFile()]);
  const found = { files: [], unreadable: [] };
  for (const [entry, file] of dropped) {
    if (entry?.isDirectory) await collect(entry, found);
    else if (file) found.files.push({ name: file.name, file });
  }
  addFiles(found.files, subject);
  if (subject !== state.subject) return;
  if (found.unreadable.length) notify(`Could not be read: ${found.unreadable.join(", ")}`);
  else if (!found.files.length) notify("There are no files in what you dropped.");
}
