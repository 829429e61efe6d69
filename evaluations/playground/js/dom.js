// Making elements and writing numbers. Text always goes in as text, never as markup.

/**
 * @template {Element} T
 * @param {T} node @param {Record<string, string | number>} attributes @param {(Node | string)[]} children
 */
function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    node.setAttribute(name, String(value));
  }
  node.append(...children);
  return node;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag @param {Record<string, string | number>} attributes @param {(Node | string)[]} children
 */
export function element(tag, attributes = {}, ...children) {
  return filled(document.createElement(tag), attributes, children);
}

/** @param {string} tag @param {Record<string, string | number>} attributes @param {(Node | string)[]} children */
export function drawing(tag, attributes = {}, ...children) {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/**
 * @template {Element} T
 * @param {string} selector @param {new () => T} type
 */
export function findAs(selector, type) {
  const found = document.querySelector(selector);
  if (!(found instanceof type)) {
    throw new Error(`the page has no ${selector}`);
  }
  return found;
}

/** @param {string} selector */
export function find(selector) {
  return findAs(selector, HTMLElement);
}

/** @param {string} caption @param {string[]} header @param {string[][]} rows */
export function table(caption, header, rows) {
  const head = element("tr", {}, ...header.map((text) => element("th", { scope: "col" }, text)));
  const lines = rows.map((row) => element("tr", {}, ...row.map((text) => element("td", {}, text))));
  return element("table", {}, element("caption", {}, caption), head, ...lines);
}

/** A large number under its name. It keeps all its digits in `data-value`. @param {string} name @param {number} value @param {string} text */
export function figure(name, value, text) {
  return element("div", { "data-name": name, "data-value": value }, name, element("b", {}, text));
}

/** @param {import("./model.js").Score} score */
export function scoreFigures({ value, regret }) {
  return [figure("Exact value", value, signed(value, 5)), figure("Exact regret", regret, regret.toFixed(5))];
}

/** @param {number} value @param {number} places */
export function signed(value, places) {
  const digits = Math.abs(value).toFixed(places);
  return Number(digits) === 0 ? digits : `${value < 0 ? "−" : "+"}${digits}`;
}

/** @param {number} value */
export function whole(value) {
  return Math.round(value).toLocaleString("en");
}

/** It floats over the page, so that nothing moves when it comes or goes. @param {string} text */
export function showProblem(text) {
  find("#problem").textContent = text;
  find("#problem").hidden = !text;
}
