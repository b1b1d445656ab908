// Every element is made here, and a string only ever becomes a text node.

/** @typedef {Node | string | number | false | null | undefined} Leaf */
/** @typedef {Leaf | (Leaf | Leaf[])[]} Child */
/** @typedef {Record<string, string | number | boolean | null | undefined>} Attributes */

/** @param {Child[]} children @returns {Node[]} */
function nodesOf(children) {
  return children
    .flat(2)
    .filter((child) => child || child === 0)
    .map((child) => (child instanceof Node ? child : document.createTextNode(String(child))));
}

/** The security policy allows no `style` attribute but through the object model.
 * @param {Element} element @param {string} name @param {string} value */
function setAttribute(element, name, value) {
  if (name === "style") /** @type {HTMLElement} */ (element).style.cssText = value;
  else element.setAttribute(name, value);
}

/** @template {Element} E @param {E} element @param {Attributes} attributes @param {Child[]} children */
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value || value === 0) setAttribute(element, name, value === true ? "" : String(value));
  }
  element.append(...nodesOf(children));
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes | string} attributes A string is its class.
 * @param {Child[]} children
 */
export function h(tag, attributes = {}, ...children) {
  return fill(
    document.createElement(tag),
    typeof attributes === "string" ? { class: attributes } : attributes,
    children,
  );
}

/** @param {string} tag @param {Attributes} attributes @param {Child[]} children */
export function svg(tag, attributes, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** @param {Node} old @param {Node} fresh */
function mend(old, fresh) {
  if (old.isEqualNode(fresh)) return;
  if (!(old instanceof Element && fresh instanceof Element)) {
    old.nodeValue = fresh.nodeValue;
    return;
  }
  for (const name of old.getAttributeNames()) if (!fresh.hasAttribute(name)) old.removeAttribute(name);
  for (const { name, value } of fresh.attributes) if (old.getAttribute(name) !== value) setAttribute(old, name, value);
  mendChildren(old, [...fresh.childNodes]);
}

/** @param {Node} node */
const identityOf = (node) => `${node.nodeName} ${node instanceof Element ? (node.getAttribute("data-key") ?? "") : ""}`;

/** @param {Element} parent @param {Node[]} fresh */
function mendChildren(parent, fresh) {
  /** The last first. @type {Map<string, ChildNode[]>} */
  const spare = new Map();
  for (const old of [...parent.childNodes].reverse()) {
    const identity = identityOf(old);
    if (!spare.get(identity)?.push(old)) spare.set(identity, [old]);
  }
  const nodes = fresh.map((node) => {
    const old = spare.get(identityOf(node))?.pop();
    if (old) mend(old, node);
    return old ?? node;
  });
  for (const old of [...spare.values()].flat()) old.remove();
  let next = parent.firstChild;
  for (const node of nodes) {
    if (node === next) next = next.nextSibling;
    else parent.insertBefore(node, next);
  }
}

/**
 * Makes these the element's children, by changing what is there: focus, selection and scrolling stay. Listeners on
 * the new nodes may not, so listen on an ancestor. An element with a `data-key` never turns into one with another.
 * @param {Element} parent @param {Child[]} children
 */
export function show(parent, ...children) {
  const focused = document.activeElement;
  mendChildren(parent, nodesOf(children));
  // What has changed places has lost the focus.
  if (focused instanceof HTMLElement && focused !== document.activeElement) focused.focus({ preventScroll: true });
}

/**
 * Calls back with the value of `data-NAME` on whatever is clicked under the root.
 * @param {HTMLElement} root @param {string} name @param {(value: string, element: HTMLElement) => void} action
 */
export function onClick(root, name, action) {
  root.addEventListener("click", ({ target }) => {
    const element = target instanceof Element && target.closest(`[data-${name}]`);
    if (element instanceof HTMLElement) action(element.dataset[name] ?? "", element);
  });
}
