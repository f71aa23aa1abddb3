// Shows a stranger's web page, for the service to take a screenshot. The frame runs no script and
// follows no link or refresh. It inherits this page's content policy, so it fetches nothing.

// A missing picture that is smaller than this share of the window is only a spacer or a tracker.
const LEAST_LOST_SHARE = 0.002;
// A newsletter may be this much wider than the window by design. A wider picture is a photo.
const MAX_DESIGNED_WIDTH = 1.25;
const PICTURE_MARGINS = 64;
const [MAX_FRAMES, MAX_FRAME_DEPTH] = [12, 3];

function load(frame, bytes) {
  frame.src = URL.createObjectURL(new Blob([bytes], { type: "text/html;charset=utf-8" }));
  return new Promise((done) => frame.addEventListener("load", done));
}

/** The policy allows no frame from a data URL, and one would be limited to 2 MB anyway. */
async function loadInlinedFrames(page, depth = 1) {
  const frames = page.querySelectorAll(':is(iframe, frame)[src^="data:text/html"]:not([srcdoc])');
  for (const frame of [...frames].filter((each) => each.contentWindow).slice(0, MAX_FRAMES)) {
    const response = await fetch(frame.src).catch(() => null);
    if (!response) continue;
    // The frame still has the sandbox of the one around it, so it too runs no script.
    frame.removeAttribute("sandbox");
    await load(frame, await response.blob());
    if (depth < MAX_FRAME_DEPTH && frame.contentDocument) {
      await loadInlinedFrames(frame.contentDocument, depth + 1);
    }
  }
}

function fitPictures(page, width) {
  const widths = [...page.images].map((image) => [image, image.getBoundingClientRect().width]);
  for (const [image, shown] of widths) {
    if (shown > width * MAX_DESIGNED_WIDTH) image.style.zoom = (width - PICTURE_MARGINS) / shown;
  }
}

export async function showPage(bytes, { width, height, maxWidth, fitsPictures, top }) {
  const frame = document.createElement("iframe");
  frame.sandbox = "allow-same-origin";
  const resize = (scale) => {
    const box = `width: ${width * scale}px; height: ${height * scale}px`;
    frame.style = `position: fixed; inset: 0; border: 0; background: white; ${box}`;
  };
  resize(1);
  const loaded = load(frame, bytes);
  document.body.replaceChildren(frame);
  await loaded;

  const page = frame.contentDocument;
  await loadInlinedFrames(page);
  if (fitsPictures) fitPictures(page, width);
  // Skip to the end of each animation, or a page that fades in would be blank.
  for (const animation of page.getAnimations()) animation.currentTime = 1e9;
  await page.fonts.ready;
  const scroller = page.scrollingElement ?? page.documentElement;
  const scale = Math.min(Math.max(scroller.scrollWidth, width), maxWidth) / width;
  resize(scale);
  const view = { width: Math.round(width * scale), height: Math.round(height * scale) };

  const overflows = scroller.scrollHeight > top + view.height;
  if (top) {
    // A browser scrolls no further than the end of the page, so we make the page longer.
    page.documentElement.style.setProperty("min-height", `${top + view.height}px`, "important");
    scroller.scrollTo({ top, behavior: "instant" });
  }

  let lost = 0;
  for (const image of page.images) {
    if (image.naturalWidth) continue;
    const box = image.getBoundingClientRect();
    const share = (box.width * box.height) / (view.width * view.height);
    if (box.top < view.height && (!top || box.bottom > 0) && share > LEAST_LOST_SHARE)
      lost += share;
    if (!image.alt) image.style.visibility = "hidden";
  }
  return {
    ...view,
    losses: lost ? [{ share: Math.min(1, lost), reason: "missing" }] : [],
    overflows,
  };
}
