// What the keys, the wheel and fingers do in the viewer.

export const ZOOM_STEP = 1.25;
const LINE_PIXELS = 60;
const TAP_ZOOM = 2.5;

/** `viewer` is the element. The keys work wherever in `root` the focus is, but for a field. */
export function listenToKeys(root, scroller, viewer) {
  const screenful = () => 0.9 * scroller.element.clientHeight;
  const sideways = (step) =>
    scroller.canPan ? scroller.scrollBy(step * LINE_PIXELS, 0) : viewer.turn(step);
  const keys = {
    ArrowLeft: () => sideways(-1),
    ArrowRight: () => sideways(1),
    ArrowUp: () => scroller.scrollBy(0, -LINE_PIXELS),
    ArrowDown: () => scroller.scrollBy(0, LINE_PIXELS),
    PageUp: () => scroller.scrollBy(0, -screenful()),
    PageDown: () => scroller.scrollBy(0, screenful()),
    Home: () => viewer.goTo(1),
    End: () => viewer.goTo(Infinity),
    "+": () => scroller.setZoom(scroller.zoom * ZOOM_STEP),
    "=": () => scroller.setZoom(scroller.zoom * ZOOM_STEP),
    "-": () => scroller.setZoom(scroller.zoom / ZOOM_STEP),
    0: () => scroller.setZoom(1),
  };
  root.addEventListener("keydown", (event) => {
    if ((event.ctrlKey || event.metaKey) && event.key === "f" && viewer.openFind()) {
      return event.preventDefault();
    }
    const isForBrowser = event.altKey || event.ctrlKey || event.metaKey;
    const isSelecting = event.shiftKey && event.key.length > 1;
    if (!keys[event.key] || isForBrowser || isSelecting) return;
    if (event.target.matches("input, select")) return;
    event.preventDefault();
    keys[event.key]();
  });
}

/** Each of these zooms about the point where it happens. */
export function listenToZoomGestures(scroller) {
  const { element } = scroller;
  const on = (type, listener) => element.addEventListener(type, listener, { passive: false });
  const spread = ([one, other]) =>
    Math.hypot(one.clientX - other.clientX, one.clientY - other.clientY);
  let pinch = null;
  let isMouse = true;

  on("pointerdown", ({ pointerType }) => {
    isMouse = pointerType === "mouse";
  });
  on("dblclick", (event) => {
    const selectsWord = isMouse && event.target.closest(".line");
    if (!selectsWord) scroller.setZoom(scroller.zoom > 1 ? 1 : TAP_ZOOM, event);
  });
  // A pinch on a touchpad comes as this too.
  on("wheel", (event) => {
    if (!event.ctrlKey) return;
    event.preventDefault();
    const turned = Math.sign(event.deltaY) * Math.min(Math.abs(event.deltaY), 25);
    scroller.setZoom(scroller.zoom * 0.99 ** turned, event);
  });
  on("touchstart", ({ touches }) => {
    pinch = touches.length === 2 ? { zoom: scroller.zoom, spread: spread(touches) } : null;
  });
  on("touchmove", (event) => {
    if (!pinch || event.touches.length !== 2) return;
    if (event.cancelable) event.preventDefault();
    const [one, other] = event.touches;
    scroller.setZoom((pinch.zoom * spread(event.touches)) / pinch.spread, {
      clientX: (one.clientX + other.clientX) / 2,
      clientY: (one.clientY + other.clientY) / 2,
    });
  });
}
