// The form that takes a token.

import { signIn } from "../model/session.js";
import { state } from "../model/state.js";
import { $, showText } from "./dom.js";

const form = $("#sign-in");
const field = $("#token");

/** A token that fails stays in the field, as it may be the server that was down. */
export async function signInWith(text) {
  field.value = text;
  await signIn(text);
  if (state.token) field.value = "";
  else field.select();
}

form.onsubmit = (event) => {
  event.preventDefault();
  signInWith(field.value);
};

export function drawSignIn({ token, signInProblem }) {
  const wasHidden = form.hidden;
  form.hidden = Boolean(token);
  showText($(".error", form), signInProblem);
  if (wasHidden && !form.hidden) field.focus();
}
