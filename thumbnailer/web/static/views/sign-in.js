// The form that takes a token.

import { signIn } from "../model/session.js";
import { state } from "../model/state.js";
import { $, setText, showText } from "./dom.js";

const form = $("#sign-in");
const field = $("#token");
const commands = [...form.querySelectorAll("dd code")].map((code) => [code, code.textContent]);

/** A token that fails stays in the field, as it may be the server that was down. */
export async function signInWith(text, isFromLink = true) {
  field.value = text;
  await signIn(text, { isFromLink });
  if (state.token) field.value = "";
  else field.select();
}

form.onsubmit = (event) => {
  event.preventDefault();
  signInWith(field.value, false);
};

/** The subject is anyone's text, and this will be pasted into a shell. */
const quoted = (word) => (/^\w[\w@.-]*$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`);

export function drawSignIn({ token, signInProblem, refusedSubject }) {
  const wasHidden = form.hidden;
  form.hidden = Boolean(token);
  showText($(".error", form), signInProblem);
  for (const [code, usual] of commands) {
    const own = `${usual.split(" token ")[0]} token --subject ${quoted(refusedSubject)} --manage`;
    setText(code, refusedSubject ? own : usual);
  }
  if (wasHidden && !form.hidden) field.focus();
}
