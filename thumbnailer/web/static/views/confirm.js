// Asks before something is lost. The browser's own `confirm` would halt the uploads meanwhile.

import { onUpdate } from "../model/state.js";
import { $, setText } from "./dom.js";

const dialog = $("#confirm");

/** Calls `proceed` if they press the button named `action`. */
export function askFirst({ question, consequence, action }, proceed) {
  setText($("h2", dialog), question);
  setText($("p", dialog), consequence);
  setText($(".danger", dialog), action);
  $(".danger", dialog).onclick = proceed;
  dialog.showModal();
}

// One subject's question is not for the next to see.
onUpdate((changes) => {
  if (!("token" in changes)) return;
  dialog.close();
  setText($("h2", dialog), "");
});
