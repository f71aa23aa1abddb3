// A button of the viewer's, with an icon.

import { make } from "../dom.js";

const SVG = "http://www.w3.org/2000/svg";
export const ICONS = {
  up: "M5 12l5-5 5 5",
  down: "M5 8l5 5 5-5",
  minus: "M5 10h10",
  close: "M5 5l10 10M15 5L5 15",
  search: "M3.5 9a5.5 5.5 0 1 0 11 0a5.5 5.5 0 1 0-11 0M13 13l4 4",
  plus: "M5 10h10M10 5v10",
};

/** It is never `disabled`, which would take the focus from it. Set `ariaDisabled` instead. */
export function button(label, icon, onclick) {
  const element = make("button", "button", { type: "button", title: label, onclick });
  element.ariaLabel = label;
  if (icon) {
    const [svg, path] = ["svg", "path"].map((tag) => document.createElementNS(SVG, tag));
    svg.setAttribute("viewBox", "0 0 20 20");
    path.setAttribute("d", icon);
    element.appendChild(svg).append(path);
  }
  return element;
}
