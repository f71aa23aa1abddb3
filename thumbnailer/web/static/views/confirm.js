// Asks before something is lost. The browser's own `confirm` would halt the uploads meanwhile.

import { onUpdate } from "../model/state.js";
import { $, setText } from "./dom.js";

const dialog = $("#confirm");

/** Resolves to whether they chose `action`. */
export function confirmed({ question, consequence, action }) {
  setText($("h2", dialog), question);
  setText($("p", dialog), consequence);
  setText($("[value=yes]", dialog), action);
  dialog.returnValue = "";
  dialog.showModal();
  return new Promise((resolve) => {
    dialog.onclose = () => resolve(dialog.returnValue === "yes");
  });
}

// One subject's question is not for the next to answer.
onUpdate((changes) => {
  if ("token" in changes) dialog.close();
});
