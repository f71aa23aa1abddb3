// Builds elements in ways that a strict content policy allows: no markup, and no <style>.

/** The element gets `name` as its class, and as the part by which the host may style it. */
export function make(tag, name, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), { className: name }, properties);
  element.part = name;
  element.append(...children);
  return element;
}

export function styleSheet(text) {
  const sheet = new CSSStyleSheet();
  sheet.replaceSync(text);
  return sheet;
}

/** Hides the element if there is no text. The same text again would make a screen reader repeat it. */
export function showText(element, text) {
  if (element.textContent !== (text || "")) element.textContent = text || "";
  element.hidden = !text;
}

export const clamp = (least, value, most) => Math.max(least, Math.min(value, most));
