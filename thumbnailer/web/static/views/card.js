// One document in the grid.

import { navigate } from "../model/address.js";
import { nameOf } from "../model/names.js";
import { select } from "../model/selection.js";
import { state } from "../model/state.js";
import { drawActions } from "./actions.js";
import { $, fromTemplate, setText, showText } from "./dom.js";
import { drawName } from "./name.js";
import { pagesOf, STATE_NAMES, shortDate } from "./wording.js";

function noteOn({ state, format, error, thumbnail, created_at }) {
  if (error) return error.message;
  if (state !== "ready") return STATE_NAMES[state];
  const parts = [
    format?.toUpperCase(),
    shortDate(created_at),
    thumbnail?.incomplete && "Incomplete",
  ];
  return parts.filter(Boolean).join(" · ");
}

export function createCard() {
  const element = fromTemplate("#card");
  const [image, checkbox] = [$("thumbnailer-image", element), $("input", element)];
  let updatedAt;
  function draw({ doc, hasNamesake, hasLookalike }) {
    Object.assign(element.dataset, { id: doc.id, state: doc.state });
    $(".open", element).ariaLabel = nameOf(doc);
    $(".open", element).onclick = () => navigate({ id: doc.id });
    Object.assign(image, { token: state.token, document: doc.id });
    if (updatedAt && updatedAt !== doc.updated_at) image.refresh();
    updatedAt = doc.updated_at;
    checkbox.ariaLabel = `Select ${nameOf(doc)}`;
    checkbox.checked = state.selected.has(doc.id);
    checkbox.onchange = () => select([doc], checkbox.checked);
    showText($(".badge", element), pagesOf(doc));
    drawName($(".name", element), nameOf(doc), hasLookalike);
    setText($(".note", element), noteOn(doc));
    showText($(".id", element), hasNamesake && doc.id);
    drawActions(element, doc);
  }
  return { element, draw };
}
