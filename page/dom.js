// Builds elements, and brings the page in line with them. Text only ever becomes a text node, so
// nothing that a tenant wrote is read as markup.

const SVG = "http://www.w3.org/2000/svg";

// The content policy forbids the style attribute, but not the property.
function setAttribute(element, name, value) {
  if (name === "style") element.style.cssText = value;
  else element.setAttribute(name, value);
}

const isAbsent = (value) => value === null || value === undefined || value === false;

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (!isAbsent(value)) setAttribute(element, name, value);
  }
  for (const child of children.flat(Infinity)) {
    if (!isAbsent(child)) element.append(child);
  }
  return element;
}

/** Returns an element. Attributes and children that are null or false are left out. */
export function h(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

/** Likewise, in SVG. */
export function svg(tag, attributes = {}, ...children) {
  return fill(document.createElementNS(SVG, tag), attributes, children);
}

/** Returns text that is of less weight than that around it. */
export const faint = (...text) => h("span", { class: "faint" }, text);

function patchNode(old, wanted) {
  if (old.isEqualNode(wanted)) return;
  if (old.nodeName !== wanted.nodeName || old.nodeType === Node.TEXT_NODE) {
    old.replaceWith(wanted);
    return;
  }
  for (const name of old.getAttributeNames()) {
    if (!wanted.hasAttribute(name)) old.removeAttribute(name);
  }
  for (const { name, value } of wanted.attributes) {
    if (old.getAttribute(name) !== value) setAttribute(old, name, value);
  }
  patchChildren(old, [...wanted.childNodes]);
}

function patchChildren(parent, wanted) {
  const old = [...parent.childNodes];
  wanted.forEach((node, index) => (old[index] ? patchNode(old[index], node) : parent.append(node)));
  old.slice(wanted.length).forEach((node) => node.remove());
}

/** Gives the element with this id these children. What is unchanged stays, with its selection and
 * scrolling, and the focus follows a gang that moves. */
export function show(id, ...children) {
  const parent = document.getElementById(id);
  const focused = parent.contains(document.activeElement) && document.activeElement.dataset.gang;
  patchChildren(parent, [...h("div", {}, children).childNodes]);
  if (focused && document.activeElement.dataset.gang !== focused) {
    const successor = parent.querySelector(`[data-gang="${CSS.escape(focused)}"]`) ?? parent;
    successor.focus({ preventScroll: true });
  }
}

/** Returns a table. A heading that begins with ">" is of numbers. */
export function table(headings, rows) {
  const kind = (index) => (headings[index].startsWith(">") ? "number" : null);
  const head = headings.map((text, index) =>
    h("th", { scope: "col", class: kind(index) }, text.replace(/^>/, "")));
  const body = rows.map(({ cells, ...attributes }) =>
    h("tr", attributes, cells.map((cell, index) => h("td", { class: kind(index) }, cell))));
  return h("table", {}, h("thead", {}, h("tr", {}, head)), h("tbody", {}, body));
}
