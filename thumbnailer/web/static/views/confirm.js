// Asks before something is lost. The browser's own `confirm` would halt the uploads meanwhile.

import { onUpdate } from "../model/state.js";
import { $, setText } from "./dom.js";

const dialog = $("#confirm");

function drawNames(names) {
  const list = $("ul", dialog);
  list.hidden = !names.length;
  list.replaceChildren();
  for (const textContent of names) {
    list.append(Object.assign(document.createElement("li"), { textContent, dir: "auto" }));
  }
}

/** Calls `proceed` if they press the button named `action`. */
export function askFirst({ question, consequence, names = [], action }, proceed) {
  setText($("h2", dialog), question);
  setText($("p", dialog), consequence);
  setText($(".danger", dialog), action);
  drawNames(names);
  $(".danger", dialog).onclick = (event) => {
    // The second half of a double click was meant for the button that opened this.
    if (event.detail > 1) event.preventDefault();
    else proceed();
  };
  dialog.showModal();
}

// One subject's question is not for the next to see.
onUpdate((changes) => {
  if (!("token" in changes)) return;
  dialog.close();
  setText($("h2", dialog), "");
  setText($("p", dialog), "");
  drawNames([]);
});
