// Defines the two elements. scripts/build-assets.mjs makes /elements.js from this folder.

import { ThumbnailerImage } from "./image.js";
import { ThumbnailerViewer } from "./viewer/viewer.js";

// A page may load the script twice.
if (!customElements.get("thumbnailer-image")) {
  customElements.define("thumbnailer-image", ThumbnailerImage);
  customElements.define("thumbnailer-viewer", ThumbnailerViewer);
}
