// Carries the list of uploads over a reload. The files themselves cannot be kept.

import { notify, state, update } from "./state.js";
import { isOnlyHere, MISSING } from "./uploads.js";

const STORAGE_KEY = "thumbnailer-batch";

export function saveBatch() {
  const uploads = state.uploads.map((upload) => {
    const { id, subject, name, plan, status, problem, isInDoubt } = upload;
    const kept = { id, subject, name, plan, status, problem, isInDoubt };
    if (!isOnlyHere(upload)) return kept;
    // The server will tell us whether one that was on its way has arrived.
    return { ...kept, ...(plan === "create" ? { status: "queued", isInDoubt: true } : MISSING) };
  });
  const batch = JSON.stringify({ uploads, wasReading: state.foldersBeingRead > 0 });
  try {
    sessionStorage.setItem(STORAGE_KEY, batch);
  } catch {
    // The list is too long to keep. Adding the files again still makes no copies.
  }
}

export function restoreBatch() {
  const { uploads = [], wasReading } = JSON.parse(sessionStorage.getItem(STORAGE_KEY) ?? "{}");
  sessionStorage.removeItem(STORAGE_KEY);
  update({ uploads });
  if (wasReading) notify("A folder was still being read. Drop it again to add the rest.");
}
