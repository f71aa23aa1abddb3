// Sends the files that were added, and follows each until it is drawn. None is dropped unasked.

import * as api from "./api.js";
import { hexOf, planFor } from "./namesakes.js";
import { withToken } from "./session.js";
import { onUpdate, state, update } from "./state.js";

const AT_ONCE = 3;
// Few, as the file itself may be what breaks the connection.
const TRIES = 3;
export const MISSING = { status: "missing", problem: "It never arrived. Add it again." };

const isWaiting = ({ status }) => status === "waiting";
export const isOnlyHere = ({ status }) =>
  ["waiting", "sending", "unsent", "clash"].includes(status);
export const isClash = ({ status }) => status === "clash";
const isMissing = ({ status }) => status === "missing";
export const isQueued = ({ status }) => api.UNFINISHED.includes(status);
export const isFinished = ({ status }) => status === "ready" || status === "failed";
export const isUnsent = ({ status }) => status === "unsent";
const willResume = (upload) => isUnsent(upload) && upload.triesLeft > 0;
export const isUnderWay = (upload) =>
  isUnsent(upload)
    ? willResume(upload)
    : !(isFinished(upload) || isMissing(upload) || isClash(upload));

export const ownUploads = () => state.uploads.filter(({ subject }) => subject === state.subject);

/** Files that another subject added in this tab. They wait until that subject is back. */
export const heldUploads = () =>
  state.uploads.filter((upload) => upload.subject !== state.subject && isOnlyHere(upload));

function change(uploads, fields) {
  for (const upload of uploads) Object.assign(upload, fields);
  update({ uploads: state.uploads });
}

/** Not `randomUUID`, which a page on plain HTTP lacks. */
const newId = () => hexOf(crypto.getRandomValues(new Uint8Array(12)));

/** Forgets the last batch, unless some of it is still open. New files then join it. */
export function startBatch() {
  if (!state.foldersBeingRead && ownUploads().every(isFinished)) discard(ownUploads());
}

/** `files` each have a `name` and a `file`. */
export function addFiles(files, subject = state.subject) {
  const names = new Set(files.map(({ name }) => name));
  discard(ownUploads().filter((upload) => isMissing(upload) && names.has(upload.name)));
  const added = files.map(({ name, file }) => ({ id: newId(), subject, name, file }));
  update({ uploads: [...state.uploads, ...added] });
  retryUploads(added);
}

export function replaceNamesakes(uploads) {
  for (const upload of uploads) Object.assign(upload, { plan: "replace", id: upload.namesake.id });
  retryUploads(uploads);
}

export function keepBoth(uploads) {
  change(uploads, { mayRename: true });
  retryUploads(uploads);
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
  const busy = state.uploads.filter(({ status }) => status === "sending").map(({ name }) => name);
  for (const upload of ownUploads().filter(isWaiting)) {
    if (busy.length >= AT_ONCE) break;
    // Two files of one name go in turn, so that the second finds the first.
    if (busy.includes(upload.name)) continue;
    busy.push(upload.name);
    upload.sent = send(upload);
  }
}

async function send(upload) {
  const sending = new AbortController();
  const { signal } = sending;
  const onProgress = (progress) => change([upload], { progress });
  change([upload], { status: "sending", progress: 0, problem: "", sending });
  try {
    if (!upload.plan) Object.assign(upload, await planFor(upload, signal));
    if (upload.subject !== state.subject) change([upload], { status: "waiting", plan: null });
    else if (!upload.plan)
      change([upload], { status: "clash", problem: "Another file has this name." });
    else await carryOut(upload, { signal, onProgress });
  } catch (error) {
    if (!signal.aborted) await setAside(upload, error);
  }
  sendMore();
}

async function carryOut(upload, options) {
  if (upload.plan !== "same") await withToken(api.put, upload, options);
  // A document is counted once, and Undo must still know whether this batch created it.
  const earlier = ownUploads().find((other) => other !== upload && other.id === upload.id);
  if (earlier) discard([upload]);
  change([earlier ?? upload], { status: "queued" });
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
    const neverArrived = upload.isInDoubt && !found.has(upload.id);
    const known = neverArrived ? MISSING : { status, problem: error?.message ?? "" };
    change([upload], { ...known, isInDoubt: false });
  }
}

onUpdate((changes) => {
  if (changes.token) sendMore();
});
