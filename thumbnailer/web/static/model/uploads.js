// Sends the files that were added, and follows each until it is drawn. None is dropped unasked.

import * as api from "./api.js";
import { withToken } from "./session.js";
import { onUpdate, state, update } from "./state.js";

const AT_ONCE = 3;
// Few, as the file itself may be what breaks the connection.
const TRIES = 3;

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

/** Not `randomUUID`, which a page on plain HTTP lacks. */
function newId() {
  const bytes = crypto.getRandomValues(new Uint8Array(12));
  return Array.from(bytes, (byte) => byte.toString(16).padStart(2, "0")).join("");
}

/** `files` each have a `name` and a `file`. They join a batch under way, or else start a new one. */
export function addFiles(files, subject = state.subject) {
  if (!ownUploads().some(isUnderWay)) discard(ownUploads().filter(isFinished));
  const added = files.map(({ name, file }) => ({ id: newId(), subject, name, file }));
  update({ uploads: [...state.uploads, ...added] });
  retryUploads(added);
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
  const busy = state.uploads.filter(({ status }) => status === "sending").length;
  const waiting = ownUploads().filter(isWaiting);
  for (const upload of waiting.slice(0, Math.max(0, AT_ONCE - busy))) send(upload);
}

async function send(upload) {
  const sending = new AbortController();
  const onProgress = (progress) => change([upload], { progress });
  change([upload], { status: "sending", progress: 0, problem: "", sending });
  try {
    await withToken(api.create, upload, { signal: sending.signal, onProgress });
    change([upload], { status: "queued" });
  } catch (error) {
    if (!sending.signal.aborted) await setAside(upload, error);
  }
  sendMore();
}

async function setAside(upload, error) {
  // A browser reports a file that it cannot read as a failure of the network.
  const isUnreadable = error.isUnanswered && !(await isReadable(upload.file));
  if (isUnreadable || !(error.isTemporary || error.isAboutToken)) {
    const problem = isUnreadable ? "The file was moved or changed. Add it again." : error.message;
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
  const ids = followed.map(({ id }) => id);
  const found = await withToken(api.lookUp, ids, signal);
  const gone = { state: "failed", error: { message: "It was deleted, or you may not view it." } };
  for (const upload of followed) {
    const { state: status, error } = found.get(upload.id) ?? gone;
    change([upload], { status, problem: error?.message ?? "" });
  }
}

onUpdate((changes) => {
  if (changes.token) sendMore();
});
