// A document's picture, or the icon of one that failed, in an `<img>` of just its shape.

import { thumbHashToDataURL } from "../thumbhash.js";
import { $ } from "./dom.js";

const ICON = { width: 198, height: 256 };
const ROOT = new URL(".", document.baseURI);

/** A server that was not told of its proxy's prefix gives paths without it. */
function resolve(link) {
  const lacksPrefix = link.startsWith("/") && !link.startsWith(ROOT.pathname);
  return new URL(lacksPrefix ? `.${link}` : link, ROOT);
}

function sizesOf({ thumbnail, error, link }) {
  if (thumbnail) return thumbnail.sizes.map((size) => ({ ...size, url: resolve(size.url) }));
  if (!error) return [];
  const url = resolve(link);
  url.searchParams.set("fallback", "icon");
  return [{ ...ICON, url }];
}

function blurOf(thumbnail) {
  if (!thumbnail?.placeholder) return "";
  const hash = Uint8Array.from(atob(thumbnail.placeholder), (letter) => letter.charCodeAt(0));
  return `url(${thumbHashToDataURL(hash)}) 0 0 / 100% 100%`;
}

/** With `side`, the browser picks a size for a box of that many CSS pixels. Else the largest. */
export function drawPicture(frame, doc, side) {
  const sizes = sizesOf(doc);
  const old = $("img", frame);
  const largest = sizes.at(-1);
  if (old && old.src === largest?.url.href) return;
  old?.remove();
  if (!largest) return;

  const { url, width, height } = largest;
  const image = new Image();
  image.alt = "";
  image.draggable = false; // or letting go of it would add it as a file
  image.style.setProperty("--width", `${width}px`);
  image.style.setProperty("--shape", width / height);
  image.style.background = blurOf(doc.thumbnail);
  image.onload = () => image.style.removeProperty("background");
  image.onerror = () => image.remove(); // so that the next refresh tries again
  if (side) {
    image.sizes = `${Math.ceil(side * Math.min(1, width / height))}px`;
    image.srcset = sizes.map((size) => `${size.url} ${size.width}w`).join(", ");
  }
  image.src = url;
  frame.prepend(image);
}
