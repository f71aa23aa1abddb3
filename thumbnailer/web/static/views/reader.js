// The open document's pages: one large, "3 of 14", and a strip of small ones.

import { pictureOf, SMALL, turnTo, want } from "../model/reader.js";
import { state, update } from "../model/state.js";
import { $, fromTemplate, KeyedList, setText, showText } from "./dom.js";
import { drawPicture } from "./picture.js";

// The strip holds this many pages on each side of the present one.
const STRIP_REACH = 50;
const SWIPE_PIXELS = 50;

const reader = $("#reader");
const frame = $(".frame", reader);
const strip = new KeyedList($(".strip", reader), createSmallPage);
const inView = new Set();
const observer = new IntersectionObserver(
  (entries) => {
    for (const { target, isIntersecting } of entries) {
      inView[isIntersecting ? "add" : "delete"](Number(target.dataset.number));
    }
    update({});
  },
  { root: strip.element, rootMargin: "100px" },
);
let shownPlace;
let touchStart;

export const turnBy = (step) => turnTo(state.view.pageNumber + step);
const isZoomed = () => frame.classList.contains("is-zoomed");

$(".back", reader).onclick = () => turnBy(-1);
$(".forward", reader).onclick = () => turnBy(1);
$(".jump", reader).oninput = ({ target }) => turnTo(target.valueAsNumber);
$(".zoom", reader).onclick = toggleZoom;
frame.onclick = ({ target }) => target.matches(".page") && toggleZoom();
frame.addEventListener("touchstart", ({ touches }) => {
  touchStart = touches.length === 1 ? touches[0] : null;
});
frame.addEventListener("touchend", ({ changedTouches: [end] }) => {
  // On an enlarged page, a finger moves the view.
  if (!touchStart || isZoomed() || visualViewport.scale > 1) return;
  const [across, down] = [end.clientX - touchStart.clientX, end.clientY - touchStart.clientY];
  if (Math.abs(across) > Math.max(SWIPE_PIXELS, 2 * Math.abs(down))) turnBy(-Math.sign(across));
});

function toggleZoom() {
  frame.classList.toggle("is-zoomed");
  update({});
}

/** The picture's longer side is that of the frame, in the screen's own pixels. */
function largeSize() {
  const side = Math.max(frame.clientWidth, frame.clientHeight) * devicePixelRatio;
  return isZoomed() || side > 1200 ? 2048 : 1024;
}

function createSmallPage() {
  const element = fromTemplate("#small-page");
  const [button, image] = [$("button", element), $("img", element)];
  function draw({ id: number }) {
    if (!element.dataset.number) observer.observe(element);
    element.dataset.number = number;
    const isCurrent = number === state.view.pageNumber;
    button.ariaLabel = `Page ${number}`;
    button.ariaCurrent = isCurrent ? "page" : null;
    button.tabIndex = isCurrent ? 0 : -1;
    button.onclick = () => turnTo(number);
    setText($("span", element), String(number));
    const url = pictureOf(number, SMALL)?.url;
    image.hidden = !url;
    if (url && image.src !== url) image.src = url;
  }
  return { element, draw };
}

/** Until the page comes, a blurred one stands in for it: the cover, or the strip's. */
function drawLargePage(doc, number) {
  const page = pictureOf(number, largeSize());
  const url = page?.url ?? (pictureOf(number, 1024) ?? pictureOf(number, SMALL))?.url;
  frame.ariaBusy = !page;
  showText($(".problem", reader), !doc.error && page?.problem);
  $(".incomplete", reader).hidden = !page?.isIncomplete;
  if (!url && (number === 1 || doc.error)) return drawPicture(frame, doc);
  if (url && $("img", frame)?.src === url) return;
  $("img", frame)?.remove();
  if (!url) return;
  const image = Object.assign(new Image(), { className: "page", alt: `Page ${number}`, src: url });
  image.draggable = false;
  image.onload = () => image.style.setProperty("--shape", image.naturalWidth / image.naturalHeight);
  frame.prepend(image);
}

export function drawReader({ opened: doc, reader: pages, view: { pageNumber } }) {
  const count = pages?.count ?? 0;
  const first = Math.max(1, pageNumber - STRIP_REACH);
  const length = count > 1 ? Math.min(count, pageNumber + STRIP_REACH) - first + 1 : 0;
  const numbers = Array.from({ length }, (_, index) => first + index);
  if (!numbers.length) {
    observer.disconnect();
    inView.clear();
  }
  strip.element.hidden = !numbers.length;
  strip.draw(numbers.map((id) => ({ id })));
  $(".turning", reader).hidden = !pages || pages.isUncountable;
  if (!pages) {
    frame.classList.remove("is-zoomed");
    frame.ariaBusy = false;
    for (const callout of reader.querySelectorAll(".callout")) callout.hidden = true;
    return doc ? drawPicture(frame, doc) : frame.replaceChildren();
  }

  setText(
    $(".place", reader),
    `${pageNumber.toLocaleString()} of ${count ? count.toLocaleString() : "…"}`,
  );
  $(".back", reader).disabled = pageNumber === 1;
  $(".forward", reader).disabled = pageNumber === count;
  $(".zoom", reader).ariaPressed = isZoomed();
  Object.assign($(".jump", reader), {
    hidden: count <= STRIP_REACH,
    max: count,
    value: pageNumber,
  });
  drawLargePage(doc, pageNumber);
  const place = `${doc.id} ${pageNumber} ${count}`;
  if (place !== shownPlace) {
    frame.scrollTop = 0;
    $("[aria-current]", strip.element)?.scrollIntoView({ block: "nearest", inline: "center" });
  }
  shownPlace = place;
  const small = numbers.filter((number) => inView.has(number));
  want([
    { number: pageNumber, size: largeSize() },
    ...small.map((number) => ({ number, size: SMALL })),
  ]);
}
