// Who is signed in. The token is kept for this tab only.

import { navigate } from "./address.js";
import * as api from "./api.js";
import { HOME, notify, state, update } from "./state.js";

const STORAGE_KEY = "thumbnailer-session";
const ENDED_KEY = "thumbnailer-ended-sessions";
const MOST_ENDED = 500;
const JWT = /eyJ[\w-]+\.[\w-]+\.[\w-]+/;

let sessionId;
let checking = new AbortController();

/** The token and its subject, among whatever was pasted with it: a link, quotes, line breaks. */
function findToken(text) {
  try {
    const [token] = text.replace(/\s/g, "").match(JWT);
    const claims = atob(token.split(".")[1].replaceAll("-", "+").replaceAll("_", "/"));
    const bytes = Uint8Array.from(claims, (letter) => letter.charCodeAt(0));
    return { token, subject: JSON.parse(new TextDecoder().decode(bytes)).sub };
  } catch {
    return null;
  }
}

const endedSessions = () => JSON.parse(localStorage.getItem(ENDED_KEY) ?? "[]");

/**
 * A page that comes back from the back/forward cache can bring an old copy of `sessionStorage`, with
 * a token in it. So each session has a random id, and `localStorage` lists those that have ended.
 */
function setSession({
  token = "",
  subject = state.subject,
  signInProblem = "",
  refusedSubject = "",
  id,
}) {
  if (sessionId) {
    localStorage.setItem(
      ENDED_KEY,
      JSON.stringify([sessionId, ...endedSessions()].slice(0, MOST_ENDED)),
    );
  }
  sessionId = id ?? Math.random().toString(36);
  sessionStorage.setItem(STORAGE_KEY, JSON.stringify({ id: sessionId, token, subject }));
  const cleared = { page: null, opened: null, retried: [], outage: "", notice: "" };
  update({ token, subject, signInProblem, refusedSubject, selected: new Map(), ...cleared });
}

const problemOf = ({ code, message }) =>
  code === "insufficient_scope" ? "This token may only view. Make one with --manage." : message;

function refuse(error, subject) {
  const refusedSubject = typeof subject === "string" ? subject : "";
  setSession({ signInProblem: problemOf(error), refusedSubject });
}

export function restoreSession() {
  const stored = JSON.parse(sessionStorage.getItem(STORAGE_KEY) ?? "{}");
  setSession(endedSessions().includes(stored.id) ? {} : stored);
}

/** If this fails, a session that is under way goes on. */
export async function signIn(text, { isFromLink }) {
  checking.abort();
  checking = new AbortController();
  const { signal } = checking;
  const found = findToken(text);
  try {
    if (!found) throw new Error("That holds no token. A token begins with “eyJ”.");
    await api.list(found.token, { limit: 1 }, signal);
  } catch (error) {
    if (signal.aborted) return;
    if (state.token) notify(`That link was not used. ${problemOf(error)}`);
    else refuse(error, found?.subject);
    return;
  }
  // A link brings its own view. Otherwise the view on the screen is that of the last subject.
  const isForeignView = !isFromLink && state.subject && state.subject !== found.subject;
  setSession(found);
  navigate(isForeignView ? HOME : {}, { replace: true });
}

export function signOut() {
  checking.abort();
  setSession({ subject: "" });
  navigate(HOME, { replace: true });
}

/** Calls a function of api.js with the present token. If that is refused, the form comes back. */
export async function withToken(call, ...parameters) {
  const { token } = state;
  if (!token) throw new api.ApiError(401);
  try {
    return await call(token, ...parameters);
  } catch (error) {
    if (error.isAboutToken && token === state.token) refuse(error, state.subject);
    throw error;
  }
}
