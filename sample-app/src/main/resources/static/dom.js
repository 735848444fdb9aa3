// Children that are strings become text nodes, so nothing from the server is ever read as markup.
function fill(node, attributes, children) {
  Object.entries(attributes).forEach(([name, value]) => node.setAttribute(name, value));
  node.append(...children);
  return node;
}

export const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);

export const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS('http://www.w3.org/2000/svg', tag), attributes, children);

export const byId = id => document.getElementById(id);

/** Writes only a change. Any write would make a screen reader repeat the text, and would drop a selection. */
export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

/** Like `setText`, for elements. */
export function setChildren(node, children) {
  const same = children.length === node.children.length && children.every((it, i) => it.isEqualNode(node.children[i]));
  if (!same) node.replaceChildren(...children);
}

export function setBadge(node, health) {
  setText(node, health);
  node.dataset.health = health;
}

export const number = value => value.toLocaleString('en');

export const plural = (count, noun) => `${number(count)} ${noun}${count === 1 ? '' : 's'}`;

export const seconds = millis => `${(millis / 1000).toFixed(1)} s`;

export const timeOfDay = millis => new Date(millis).toLocaleTimeString('en-GB');

export const capitalized = word => word[0].toUpperCase() + word.slice(1);
