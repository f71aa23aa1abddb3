// Makes all of a web page reachable by scrolling its window, and finds its lines and pictures.

const PICTURES =
  "img, svg, video, canvas, iframe, frame, embed, object, input, select, textarea, hr";
const SCROLLS = /auto|scroll/;
const CLIPS = /hidden|clip/;

function force(element, styles) {
  for (const [name, value] of Object.entries(styles)) {
    element.style?.setProperty(name, value, "important");
  }
}

export function* withAncestors(element) {
  for (let each = element; each; each = each.parentElement) yield each;
}

/** Put what floats back among the rest, and let each box that scrolls grow to its content. */
export function unfold(page) {
  const view = page.defaultView;
  const styleOf = (element) => view.getComputedStyle(element);
  const isFolded = (element) => !element.clientHeight && CLIPS.test(styleOf(element).overflowY);
  // Changing a style between two readings would cost a layout each time, so we collect them.
  const changes = [[page.documentElement, { "scroll-snap-type": "none" }]];
  for (const element of page.querySelectorAll("body, body *")) {
    const style = styleOf(element);
    if (style.position === "sticky") changes.push([element, { position: "static" }]);
    if (style.contentVisibility === "auto") {
      changes.push([element, { "content-visibility": "visible" }]);
    }
    if (style.position === "fixed") {
      const { left, top, right, bottom } = element.getBoundingClientRect();
      const isSeen = right > 0 && bottom > 0 && left < view.innerWidth && top < view.innerHeight;
      const inFlow = { position: "relative", inset: "auto", transform: "none" };
      changes.push([element, isSeen ? inFlow : { display: "none" }]);
    }
    const isWider = style.display !== "inline" && element.scrollWidth > element.clientWidth + 1;
    if (isWider && style.whiteSpace === "pre" && !CLIPS.test(style.overflowX)) {
      changes.push([element, { "white-space": "pre-wrap", "overflow-wrap": "anywhere" }]);
    }
    const scrollsDown = SCROLLS.test(style.overflowY) || element === page.body;
    const isTaller = scrollsDown && element.scrollHeight > element.clientHeight + 1;
    const hasMore = isTaller || (isWider && SCROLLS.test(style.overflowX));
    if (!hasMore || style.overflow === "visible" || [...withAncestors(element)].some(isFolded)) {
      continue;
    }
    for (const each of withAncestors(element)) {
      const across = CLIPS.test(styleOf(each).overflowX) && !isWider ? "clip" : "visible";
      const grown = { height: "auto", "max-height": "none", "field-sizing": "content" };
      changes.push([each, { ...grown, overflow: `${across} visible` }]);
    }
  }
  for (const change of changes) force(...change);
}

function* rectanglesOf(page) {
  const range = page.createRange();
  const walker = page.createTreeWalker(page, NodeFilter.SHOW_ELEMENT | NodeFilter.SHOW_TEXT);
  const isSeen = (element) =>
    element.checkVisibility({ visibilityProperty: true, opacityProperty: true }) ||
    page.defaultView.getComputedStyle(element).display === "contents";
  while (walker.nextNode()) {
    const node = walker.currentNode;
    if (node.nodeType === Node.TEXT_NODE) {
      if (!node.data.trim() || !isSeen(node.parentElement)) continue;
      range.selectNodeContents(node);
      yield* range.getClientRects();
    } else if (!node.matches("html, body")) {
      const { backgroundImage, backgroundColor } = page.defaultView.getComputedStyle(node);
      const isBlock = backgroundColor !== "rgba(0, 0, 0, 0)" && !node.textContent.trim();
      const isPicture = node.matches(PICTURES) || backgroundImage.includes("url(") || isBlock;
      if (isPicture && isSeen(node)) yield node.getBoundingClientRect();
    }
  }
}

function hasCutFrames(page) {
  return [...page.querySelectorAll("iframe, frame")].some((frame) => {
    const inner = frame.contentDocument?.scrollingElement;
    return frame.clientHeight > 1 && inner && inner.scrollHeight > frame.clientHeight + 20;
  });
}

/** Places across are counted from the side where lines start, which is the right in Arabic. */
export function measure(page, view) {
  const root = page.documentElement;
  const styles = [root, page.body ?? root].map((each) => page.defaultView.getComputedStyle(each));
  const isMirrored = styles[1].direction === "rtl";
  const scroller = page.scrollingElement ?? root;
  const width = styles.some((style) => CLIPS.test(style.overflowX))
    ? view.width
    : Math.max(view.width, scroller.scrollWidth);
  const height = scroller.scrollHeight;
  const boxes = [];
  for (const { left, top, right, bottom } of rectanglesOf(page)) {
    const [from, to] = isMirrored ? [view.width - right, view.width - left] : [left, right];
    const box = [
      Math.floor(Math.max(0, from)),
      Math.floor(Math.max(0, top)),
      Math.ceil(Math.min(width, to)),
      Math.ceil(Math.min(height, bottom)),
    ];
    if (box[2] - box[0] > 1 && box[3] - box[1] > 1) boxes.push(...box);
  }
  // A browser scrolls no further than the end of the page, so we make the page longer.
  const spacer = page.createElement("div");
  const far = `${height + view.height}px`;
  force(spacer, { all: "initial", position: "absolute", top: far, width: "1px", height: "1px" });
  root.append(spacer);
  const scrollTo = (left, top) =>
    scroller.scrollTo({ left: isMirrored ? -left : left, top, behavior: "instant" });
  return { width, height, boxes, scrollTo, hasCutFrames: hasCutFrames(page) };
}
