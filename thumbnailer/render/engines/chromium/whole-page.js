// Makes all of a web page reachable by scrolling its window, and finds its lines and pictures.

const PICTURES =
  "img, svg, video, canvas, iframe, frame, embed, object, input, select, textarea, hr";
const SCROLLS = /auto|scroll/;
const CLIPS = /hidden|clip/;
const GROWN = { height: "auto", "max-height": "none", "field-sizing": "content", contain: "none" };

function force(element, styles) {
  for (const [name, value] of Object.entries(styles)) {
    element.style?.setProperty(name, value, "important");
  }
}

/** The element that a node is laid out in, which may be on the other side of a shadow root. */
export function parentOf(node) {
  const isInShadowRoot = node.parentNode.nodeType === Node.DOCUMENT_FRAGMENT_NODE;
  return node.assignedSlot ?? (isInShadowRoot ? node.parentNode.host : node.parentElement);
}

export function* withAncestors(element) {
  for (let each = element; each; each = parentOf(each)) yield each;
}

/** Yields the elements and texts. A saved page may keep any of those in a shadow root. */
export function* nodesUnder(root) {
  const walker = document.createTreeWalker(root, NodeFilter.SHOW_ELEMENT | NodeFilter.SHOW_TEXT);
  while (walker.nextNode()) {
    const node = walker.currentNode;
    yield node;
    if (node.shadowRoot) yield* nodesUnder(node.shadowRoot);
  }
}

/** Put what floats back among the rest, and let each box that scrolls grow to its content. */
export function unfold(page) {
  const view = page.defaultView;
  const styleOf = (element) => view.getComputedStyle(element);
  const isFolded = (element) => !element.clientHeight && CLIPS.test(styleOf(element).overflowY);
  // Changing a style between two readings would cost a layout each time, so we collect them.
  const changes = [[page.documentElement, { "scroll-snap-type": "none" }]];
  for (const element of nodesUnder(page.documentElement)) {
    if (element.nodeType === Node.TEXT_NODE) continue;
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
      changes.push([each, { ...GROWN, overflow: `${across} visible` }]);
    }
  }
  for (const change of changes) force(...change);
}

function* rectanglesOf(page) {
  const range = page.createRange();
  const isSeen = (element) =>
    element.checkVisibility({ visibilityProperty: true, opacityProperty: true }) ||
    page.defaultView.getComputedStyle(element).display === "contents";
  for (const node of nodesUnder(page)) {
    if (node.nodeType === Node.TEXT_NODE) {
      if (!node.data.trim() || !isSeen(parentOf(node))) continue;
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

/** Places across are counted from where the text starts: the right in Arabic or vertical Japanese. */
export function measure(page, view) {
  const root = page.documentElement;
  const styles = [root, page.body ?? root].map((each) => page.defaultView.getComputedStyle(each));
  const isMirrored = styles[1].direction === "rtl" || styles[1].writingMode === "vertical-rl";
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
