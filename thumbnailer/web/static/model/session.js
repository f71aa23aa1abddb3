// Who is signed in. The token is kept for this tab only.

import { HOME, navigate } from "./address.js";
import * as api from "./api.js";
import { state, update } from "./state.js";

const STORAGE_KEY = "thumbnailer-token";
const JWT = /eyJ[\w-]+\.[\w-]+\.[\w-]+/;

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

function setSession({ token = "", subject = state.subject, signInProblem = "" }) {
  sessionStorage.setItem(STORAGE_KEY, token);
  update({ token, subject, signInProblem, page: null, opened: null, outage: "", notice: "" });
}

function refuse({ code, message }) {
  const lacksScope = "This token may only view. Make one with --manage.";
  setSession({ signInProblem: code === "insufficient_scope" ? lacksScope : message });
}

export function restoreSession() {
  setSession(findToken(sessionStorage.getItem(STORAGE_KEY) ?? "") ?? {});
}

export async function signIn(text) {
  checking.abort();
  checking = new AbortController();
  const { signal } = checking;
  const found = findToken(text);
  if (!found) return refuse({ message: "That holds no token. A token begins with “eyJ”." });
  try {
    await api.list(found.token, { limit: 1 }, signal);
    setSession(found);
  } catch (error) {
    if (!signal.aborted) refuse(error);
  }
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
    if (error.isAboutToken && token === state.token) refuse(error);
    throw error;
  }
}
