// Shows a stranger's web page, for the service to take a screenshot. The frame runs no script and
// follows no link or refresh. It inherits this page's content policy, so it fetches nothing.

import { asFacts } from "./letters.js";
import { WebText } from "./web-text.js";
import { measure, unfold } from "./whole-page.js";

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

/** The share of the window that pictures would cover if they had been saved with the page. */
function missingShare(page, view) {
  let lost = 0;
  for (const image of page.images) {
    if (image.naturalWidth) continue;
    const box = image.getBoundingClientRect();
    const share = (box.width * box.height) / (view.width * view.height);
    if (box.top < view.height && box.bottom > 0 && share > LEAST_LOST_SHARE) lost += share;
    if (!image.alt) image.style.visibility = "hidden";
  }
  return Math.min(1, lost);
}

export async function showPage(bytes, task) {
  const frame = document.createElement("iframe");
  frame.sandbox = "allow-same-origin";
  const view = { width: task.width, height: task.height };
  const resize = () => {
    const box = `width: ${view.width}px; height: ${view.height}px`;
    frame.style = `position: fixed; inset: 0; border: 0; background: white; ${box}`;
  };
  resize();
  const loaded = load(frame, bytes);
  document.body.append(frame);
  await loaded;

  const page = frame.contentDocument;
  await loadInlinedFrames(page);
  if (task.fits_pictures) fitPictures(page, task.width);
  // Skip to the end of each animation, or a page that fades in would be blank.
  for (const animation of page.getAnimations()) animation.currentTime = 1e9;
  await page.fonts.ready;
  if (task.is_whole) unfold(page);
  const scroller = page.scrollingElement ?? page.documentElement;
  view.width = Math.min(Math.max(scroller.scrollWidth, task.width), task.max_width);
  view.height = Math.round((task.height * view.width) / task.width);
  resize();
  const whole = task.is_whole ? measure(page, view) : null;
  const text = new WebText(page);

  return {
    facts: {
      ...view,
      page_width: whole?.width ?? view.width,
      page_height: whole?.height ?? scroller.scrollHeight,
      has_cut_frames: whole?.hasCutFrames ?? false,
    },
    payload: whole ? new Uint8Array(new Int32Array(whole.boxes).buffer) : [],
    close: () => frame.remove(),
    scrollTo({ left, top, size, without }) {
      for (const each of document.body.children) each.style.zIndex = each === frame ? 1 : 0;
      whole?.scrollTo(left, top);
      const share = missingShare(page, view);
      const scale = size / Math.max(view.width, view.height);
      const { letters, has_unlisted_text } = text.leaveOut(without, scale);
      return {
        ...view,
        letters: asFacts(letters, view.width * scale, view.height * scale),
        has_unlisted_text,
        losses: share ? [{ share, reason: "missing" }] : [],
      };
    },
  };
}
