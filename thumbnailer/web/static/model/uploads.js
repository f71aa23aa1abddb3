// Sends the files that were added, and follows each until it is drawn. None is dropped unasked.

import * as api from "./api.js";
import { withToken } from "./session.js";
import { notify, onUpdate, state, update } from "./state.js";

const AT_ONCE = 3;
// Few, as the file itself may be what breaks the connection.
const TRIES = 3;
const UNSENT_KEY = "thumbnailer-unsent";

let lastNumber = 0;

const isWaiting = ({ status }) => status === "waiting";
export const isOnlyHere = ({ status }) => ["waiting", "sending", "unsent"].includes(status);
export const isQueued = ({ status }) => api.UNFINISHED.includes(status);
export const isFinished = ({ status }) => status === "ready" || status === "failed";
export const isUnsent = ({ status }) => status === "unsent";
const willResume = (upload) => isUnsent(upload) && upload.triesLeft > 0;
export const isUnderWay = (upload) => (isUnsent(upload) ? willResume(upload) : !isFinished(upload));

export const ownUploads = () => state.uploads.filter(({ subject }) => subject === state.subject);

/** Files that another subject added in this tab. They wait until that subject is back. */
export const heldUploads = () =>
  state.uploads.filter((upload) => upload.subject !== state.subject && isOnlyHere(upload));

function change(uploads, fields) {
  for (const upload of uploads) Object.assign(upload, fields);
  update({ uploads: state.uploads });
}

/** Returns the number for files that are added together. A list that is all finished is forgotten. */
export function startAddition() {
  if (!state.foldersBeingRead && ownUploads().every(isFinished)) discard(ownUploads());
  notify("");
  return ++lastNumber;
}

/** Each of `files` has a `name` and a `file`. */
export function addFiles(files, addition, subject = state.subject) {
  const added = files.map((file) => ({ ...file, id: ++lastNumber, addition, subject }));
  update({ uploads: [...state.uploads, ...added] });
  retryUploads(added);
}

export function addVersion(replaces, name, file) {
  // An earlier version that went later, as on a retry, would overwrite this one.
  const isEarlier = (upload) => upload.replaces === replaces && upload.status !== "sending";
  discard(ownUploads().filter(isEarlier));
  addFiles([{ replaces, name, file }], startAddition());
}

/** The documents that the last files to be added have created, and no earlier ones. */
export function justAdded() {
  const added = ownUploads().filter(({ replaces }) => !replaces);
  const last = added.reduce((most, { addition }) => Math.max(most, addition), 0);
  return added
    .filter(({ addition, documentId, wasThere }) => addition === last && documentId && !wasThere)
    .map(({ documentId, name }) => ({ id: documentId, name }));
}

export function retryUploads(uploads) {
  change(uploads, { status: "waiting", triesLeft: TRIES });
  sendMore();
}

/** For when the server has answered again. */
export function resumeUploads() {
  change(ownUploads().filter(willResume), { status: "waiting" });
  sendMore();
}

/** Stops and forgets them. What has reached the server stays there. */
export function discard(uploads) {
  const discarded = new Set(uploads);
  update({ uploads: state.uploads.filter((upload) => !discarded.has(upload)) });
  for (const upload of uploads) upload.sending?.abort();
}

function sendMore() {
  // A file would be told that it is already there, by a document that is about to be deleted.
  if (state.deletion) return;
  const busy = state.uploads.filter(({ status }) => status === "sending");
  for (const upload of ownUploads().filter(isWaiting)) {
    if (busy.length >= AT_ONCE) break;
    // Two versions of one document go in turn, so that the later one stays.
    if (upload.replaces && busy.some(({ replaces }) => replaces === upload.replaces)) continue;
    busy.push(upload);
    send(upload);
  }
}

async function send(upload) {
  const sending = new AbortController();
  const { signal } = sending;
  const onProgress = (progress) => change([upload], { progress });
  change([upload], { status: "sending", progress: 0, problem: "", sending });
  try {
    const { id, status } = await withToken(api.put, upload, { signal, onProgress });
    change([upload], { status: "queued", documentId: id, wasThere: status === 200 });
  } catch (error) {
    const isSuperseded = ({ replaces, id }) => replaces === upload.replaces && id > upload.id;
    if (upload.replaces && state.uploads.some(isSuperseded)) discard([upload]);
    else if (!signal.aborted) await setAside(upload, error);
  }
  sendMore();
}

async function setAside(upload, error) {
  // A browser reports a file that it cannot read as a failure of the network.
  const isUnreadable = error.isUnanswered && !(await isReadable(upload.file));
  if (isUnreadable || !(error.isTemporary || error.isAboutToken)) {
    const reason = error.status === 412 ? "Its document was deleted." : error.message;
    const problem = isUnreadable ? "The file was moved or changed. Add it again." : reason;
    return change([upload], { status: "unsent", problem, triesLeft: 0 });
  }
  // Those behind it would fare no better now. They keep their tries.
  const behind = state.uploads.filter(
    (other) => other.subject === upload.subject && isWaiting(other),
  );
  const problem = state.token ? error.message : "Sign in again to send it.";
  upload.triesLeft -= 1;
  change([upload, ...behind], { status: "unsent", problem });
}

async function isReadable(file) {
  const reader = file.stream().getReader();
  try {
    await reader.read();
    await reader.cancel();
    return true;
  } catch {
    return false;
  }
}

/** Asks after the oldest, which are drawn first, and after failures, which can be retried. */
export async function followUploads(signal) {
  const failed = ownUploads().filter(({ status }) => status === "failed");
  const followed = [...ownUploads().filter(isQueued), ...failed].slice(0, api.MAX_LOOKUP);
  const ids = followed.map(({ documentId }) => documentId);
  const found = await withToken(api.lookUp, ids, signal);
  const gone = { state: "failed", error: { message: "It was deleted, or you may not view it." } };
  for (const upload of followed) {
    const { state: status, error } = found.get(upload.documentId) ?? gone;
    change([upload], { status, problem: error?.message ?? "" });
  }
}

/** A reload loses the files, so we leave word for the next page. */
export function noteUnsent() {
  const count = state.uploads.filter(isOnlyHere).length;
  if (!count && !state.foldersBeingRead) return;
  const which = state.foldersBeingRead ? "Part of a folder" : `${count} of your files`;
  const advice = "Add them all again: those that did arrive are not added twice.";
  sessionStorage.setItem(UNSENT_KEY, `${which} may not have been sent. ${advice}`);
}

export function reportUnsent() {
  const words = sessionStorage.getItem(UNSENT_KEY);
  sessionStorage.removeItem(UNSENT_KEY);
  if (words) notify(words);
}

onUpdate((changes) => {
  if (changes.token || changes.deletion === null) sendMore();
});
