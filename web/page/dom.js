// Finding and making elements. Text is always set as text, so nothing here can inject markup.

/** @typedef {Node | string | null | undefined | false} Child */

/**
 * @template {HTMLElement} [T=HTMLElement]
 * @param {string} selector
 * @param {ParentNode} within
 */
export const find = (selector, within = document) =>
  /** @type {T} */ (within.querySelector(selector));

/**
 * @param {string} tag
 * @param {Record<string, string>} attributes
 * @param {Child[]} children Those that are empty are left out.
 */
export function element(tag, attributes, ...children) {
  const made = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children.flatMap((child) => child || []));
  return made;
}

/**
 * @param {string} label
 * @param {() => void} press
 * @param {Record<string, string>} attributes
 */
export function button(label, press, attributes = {}) {
  const made = element("button", { type: "button", ...attributes }, label);
  made.addEventListener("click", press);
  return made;
}

/** @param {import("./types.d.ts").Link} link */
export const linkButton = ({ label, query }) =>
  element("a", { class: "button", href: query }, label);

/** The chains, as the trade form lists them: each name with its title. */
export const NETWORKS = new Map(
  [.../** @type {HTMLSelectElement} */ (find("#network")).options]
    .filter(({ value }) => value !== "auto")
    .map(({ value, text }) => [value, text]),
);

export const networkOptions = () => [...NETWORKS].map(([name, title]) => new Option(title, name));
