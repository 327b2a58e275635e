// Building elements. All text goes in through textContent, so none of it is ever markup.

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string} className
 * @param {Element} [parent]
 * @param {string} [text]
 * @returns {HTMLElementTagNameMap[Tag]}
 */
function make(tag, className, parent, text) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  if (text !== undefined) node.textContent = text;
  parent?.append(node);
  return node;
}

/**
 * An undefined value removes its attribute.
 * @param {Element} node
 * @param {Record<string, string | number | boolean | undefined>} attributes
 */
function setAttributes(node, attributes) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value === undefined) node.removeAttribute(name);
    else if (node.getAttribute(name) !== String(value)) node.setAttribute(name, String(value));
  }
}

/** @param {Element} parent @param {string} className @param {string} text @param {() => void} action */
function button(parent, className, text, action) {
  return Object.assign(make("button", className, parent, text), { type: "button", onclick: action });
}

/** @typedef {{name: string, source: string}} Picture */

/** @param {Element} parent @param {Picture} file */
function picture(parent, { name, source }) {
  if (source) Object.assign(make("img", "thumb", parent), { src: source, alt: name, title: name });
  else make("span", "badge", parent, name);
}

/**
 * The nearest element at or above an event's target.
 * @param {Event} event @param {string} selector
 */
function hit({ target }, selector) {
  return target instanceof Element ? /** @type {HTMLElement | null} */ (target.closest(selector)) : null;
}

/**
 * Keep JupyterLab from taking the keys that are pressed in an element, apart from those like Ctrl+S.
 * @param {HTMLElement} root
 */
function keepKeys(root) {
  window.addEventListener("keydown", ({ ctrlKey, metaKey, shiftKey, key }) => {
    root.toggleAttribute("data-lm-suppress-shortcuts", !(ctrlKey || metaKey || (shiftKey && key === "Enter")));
  }, true);
}
