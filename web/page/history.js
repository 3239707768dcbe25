// The browser's history. Each entry remembers how the user left it, so that Back returns there.
import { field } from "./forms.js";

/**
 * @typedef {object} Entry
 * @property {number} [mark] Names the result that the app has kept for it.
 * @property {[string, string]} [form] What the trade form held.
 * @property {string} [focus] A selector of what had the keyboard.
 * @property {number} [scroll]
 */

// The browser would scroll before the result is back on the page.
history.scrollRestoration = "manual";

/** @returns {Entry} */
const current = () => (typeof history.state === "object" && history.state) || {};

/** @param {Entry} change */
function update(change, url = location.href) {
  history.replaceState({ ...current(), ...change }, "", url);
}

/** This page's address with another query. @param {string} query */
export const addressOf = (query) => location.href.replace(/[?#].*/, "") + query;

function focusSelector() {
  const focused = document.activeElement;
  const href = focused?.getAttribute("href");
  if (href) return `main a[href="${CSS.escape(href)}"]`;
  return focused?.id ? `#${CSS.escape(focused.id)}` : undefined;
}

/** @param {string} query */
export function pushEntry(query) {
  if (query === location.search && current().mark === undefined) return;
  update({ focus: focusSelector(), scroll: scrollY });
  history.pushState({}, "", addressOf(query));
}

/** Notes the trade form as it is now, before the user types over it. */
export function noteForm() {
  update({ form: [field("trade", "subject").value, field("trade", "net").value] });
}

/**
 * Corrects the entry's address, and marks it so that it can be known again.
 * @param {string} query
 * @param {number} mark
 */
export function markEntry(query, mark) {
  update({ mark }, addressOf(query));
}

export const entryMark = () => current().mark;

export function restoreForm() {
  const { form } = current();
  if (form) [field("trade", "subject").value, field("trade", "net").value] = form;
}

/** Takes the keyboard to where it was when the user left this entry, or else to the result. */
export function restoreFocus() {
  const { focus, scroll } = current();
  const left = focus && document.querySelector(focus);
  const target = /** @type {HTMLElement | null} */ (left || document.getElementById("outcome"));
  target?.closest("details")?.setAttribute("open", "");
  if (scroll !== undefined) scrollTo(0, scroll);
  target?.focus({ preventScroll: scroll !== undefined });
  update({ focus: undefined, scroll: undefined });
}
