// The search box, the button that adds files, and who is signed in.

import { navigate } from "../model/address.js";
import { signOut } from "../model/session.js";
import { state } from "../model/state.js";
import { addFiles, startAddition } from "../model/uploads.js";
import { $, setText } from "./dom.js";
import { discardWithConsent } from "./uploads.js";

const TYPING_PAUSE_MS = 200;

const search = $("#search");
let typing = 0;

search.oninput = () => {
  clearTimeout(typing);
  typing = setTimeout(() => {
    typing = 0;
    // One step of history for a search, not one for each letter.
    navigate({ search: search.value, cursors: [] }, { replace: Boolean(state.view.search) });
  }, TYPING_PAUSE_MS);
};

for (const button of [$("#add"), $("#empty button")]) button.onclick = () => $("#files").click();

$("#files").onchange = ({ target }) => {
  const files = Array.from(target.files, (file) => ({ name: file.name, file }));
  addFiles(files, startAddition());
  target.value = "";
};

$("#sign-out").onclick = () =>
  discardWithConsent(() => state.uploads, { action: "Sign out", afterwards: signOut });

export function drawHeader({ token, subject, view }) {
  $("#tools").hidden = !token;
  if (!token) $("#account-menu").hidePopover();
  if (!token) typing = clearTimeout(typing);
  if (!typing && search.value !== view.search) search.value = view.search;
  $("#account").ariaLabel = `Signed in as ${subject}`;
  setText($("#account .avatar"), [...subject][0] ?? "");
  setText($("#account .subject"), subject);
  setText($("#account-menu .subject"), subject);
}
