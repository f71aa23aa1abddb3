// One document in the grid.

import { navigate } from "../model/address.js";
import { drawActions } from "./actions.js";
import { $, fromTemplate, setText, showText } from "./dom.js";
import { drawName } from "./name.js";
import { drawPicture } from "./picture.js";
import { nameOf, pagesOf, STATE_NAMES, shortDate } from "./wording.js";

// About what styles/grid.css leaves for a picture.
const PICTURE_SIDE = 200;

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
  function draw({ doc, hasNamesake, hasLookalike }) {
    Object.assign(element.dataset, { id: doc.id, state: doc.state });
    $(".open", element).ariaLabel = nameOf(doc);
    $(".open", element).onclick = () => navigate({ id: doc.id });
    drawPicture($(".frame", element), doc, PICTURE_SIDE);
    showText($(".badge", element), pagesOf(doc));
    drawName($(".name", element), nameOf(doc), hasLookalike);
    setText($(".note", element), noteOn(doc));
    showText($(".id", element), hasNamesake && doc.id);
    drawActions(element, doc);
  }
  return { element, draw };
}
