// Shows a stranger's web page, for the service to take a screenshot. The frame runs no script and
// follows no link or refresh. It inherits this page's content policy, so it fetches nothing.

// A missing picture that is smaller than this share of the window is only a spacer or a tracker.
const LEAST_LOST_SHARE = 0.002;

export async function showPage(bytes, { width, height, maxWidth }) {
  const frame = document.createElement("iframe");
  frame.sandbox = "allow-same-origin";
  const resize = (scale) => {
    const box = `width: ${width * scale}px; height: ${height * scale}px`;
    frame.style = `position: fixed; inset: 0; border: 0; background: white; ${box}`;
  };
  resize(1);
  frame.src = URL.createObjectURL(new Blob([bytes], { type: "text/html;charset=utf-8" }));
  const loaded = new Promise((done) => frame.addEventListener("load", done));
  document.body.replaceChildren(frame);
  await loaded;

  const page = frame.contentDocument;
  // Skip to the end of each animation, or a page that fades in would be blank.
  for (const animation of page.getAnimations()) animation.currentTime = 1e9;
  await page.fonts.ready;
  const scroller = page.scrollingElement ?? page.documentElement;
  const scale = Math.min(Math.max(scroller.scrollWidth, width), maxWidth) / width;
  resize(scale);
  const view = { width: Math.round(width * scale), height: Math.round(height * scale) };

  let lost = 0;
  for (const image of page.images) {
    if (image.naturalWidth) continue;
    const box = image.getBoundingClientRect();
    const share = (box.width * box.height) / (view.width * view.height);
    if (box.top < view.height && share > LEAST_LOST_SHARE) lost += share;
    if (!image.alt) image.style.visibility = "hidden";
  }
  return {
    ...view,
    losses: lost ? [{ share: Math.min(1, lost), reason: "missing" }] : [],
    overflows: scroller.scrollHeight > view.height,
  };
}
