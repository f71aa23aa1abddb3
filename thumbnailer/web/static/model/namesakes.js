// Finds out what to do with a file whose name may be in use.

import * as api from "./api.js";
import { withToken } from "./session.js";

async function documentsNamed(name, signal) {
  const documents = [];
  let cursor = "";
  do {
    const answer = await withToken(api.list, { name, cursor }, signal);
    documents.push(...answer.documents);
    cursor = answer.next;
  } while (cursor);
  return documents;
}

/** A page on plain HTTP cannot hash, so there every file counts as different. */
async function sha256Of(file) {
  const content = crypto.subtle && (await file.arrayBuffer().catch(() => null));
  if (!content) return "";
  return hexOf(new Uint8Array(await crypto.subtle.digest("SHA-256", content)));
}

export const hexOf = (bytes) =>
  Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");

const numbered = (name, number) => name.replace(/(\.[^./]*)?$/, ` (${number})$&`);

/** Returns the upload's `plan` with its `name` or `id`, or else the `namesake` to ask about. */
export async function planFor({ name, file, mayRename }, signal) {
  let sha256;
  for (let number = 1; ; number++) {
    const tried = number === 1 ? name : numbered(name, number);
    const namesakes = await documentsNamed(tried, signal);
    if (!namesakes.length) return { plan: "create", name: tried };
    sha256 ??= await sha256Of(file);
    const same = namesakes.find((doc) => doc.sha256 === sha256);
    if (same) return { plan: "same", id: same.id };
    if (!mayRename) return { namesake: namesakes[0] };
  }
}
