// Turns what was dropped into uploads.

import { notify, state, update } from "./state.js";
import { addFiles, startAddition } from "./uploads.js";

// What a file manager does not show either.
const HIDDEN = /^(\.|~\$|Thumbs\.db$|desktop\.ini$)/i;
const READ_AT_ONCE = 100;

let reading = new AbortController();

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

/** Gives `add` the files a few at a time, so that they are sent while the rest are read. */
async function collect(folder, add, unreadable) {
  const pathOf = (entry) => entry.fullPath.slice(1);
  const note = (entry) => () => void unreadable.push(pathOf(entry));
  const read = (entry) =>
    new Promise((resolve, reject) => entry.file(resolve, reject)).then(
      (file) => ({ name: pathOf(entry), file }),
      note(entry),
    );
  const children = (await childrenOf(folder).catch(note(folder))) ?? [];
  const files = children.filter(({ isFile }) => isFile);
  while (files.length) {
    add((await Promise.all(files.splice(0, READ_AT_ONCE).map(read))).filter(Boolean));
  }
  for (const child of children) if (child.isDirectory) await collect(child, add, unreadable);
}

/** A file in a folder is named by its path, which tells it from its namesakes. */
export async function addDropped({ items }) {
  // We take both before the first wait: the items are emptied then, and the subject may change.
  const { subject } = state;
  const { signal } = reading;
  const dropped = [...items].map((item) => [item.webkitGetAsEntry(), item.getAsFile()]);
  const unreadable = [];
  const addition = startAddition();
  let count = 0;
  function add(files) {
    count += files.length;
    if (!signal.aborted) addFiles(files, addition, subject);
  }
  update({ foldersBeingRead: state.foldersBeingRead + 1 });
  for (const [entry, file] of dropped) {
    if (entry?.isDirectory) await collect(entry, add, unreadable);
    else if (file) add([{ name: file.name, file }]);
  }
  if (signal.aborted) return;
  update({ foldersBeingRead: state.foldersBeingRead - 1 });
  if (subject !== state.subject) return;
  if (unreadable.length) notify(`Could not be read: ${unreadable.join(", ")}`);
  else if (!count) notify("There are no files in what you dropped.");
}

/** No more files come from the folders that are being read. */
export function stopReading() {
  reading.abort();
  reading = new AbortController();
  update({ foldersBeingRead: 0 });
}
