// The parts of the page that index.html holds: the header, the trade form, links and dropped files.
// What the user does with them waits here until the app listens. src/frame.rs is the other end.
import { chosenFiles, droppedFiles } from "./files.js";

/** @typedef {import("./files.js").Picked} Picked */
/** @typedef {(action: string, text: string, files: Picked[]) => void} Listener */

/** @param {string} selector */
const find = (selector) => /** @type {HTMLElement} */ (document.querySelector(selector));

const main = find("main");
const tradeTab = find("#trade-tab");
const starting = find("#starting");
const dropHint = find(".drop");
const subjectBox = /** @type {HTMLInputElement} */ (find("#subject"));
const networkList = /** @type {HTMLSelectElement} */ (find("#network"));

/** @type {Listener | undefined} */
let listener;
/** The last thing that the user asked for before the app had started. @type {Parameters<Listener> | undefined} */
let early;

/** @type {Listener} */
function tell(...action) {
  if (listener) return listener(...action);
  early = action;
  showStarting();
}

function showStarting() {
  main.classList.remove("idle");
  starting.hidden = false;
}

/** Fetched now, beside the WebAssembly, so that a first verdict waits for no further round trip. */
const config = fetch("config.json");
// The app reports a failure once it needs the endpoints.
config.catch(() => {});

export const siteConfig = () => config;

/**
 * @param {Listener} onAction
 * @param {string} footer
 */
export function listen(onAction, footer) {
  listener = onAction;
  starting.remove();
  find("footer").textContent = footer;
  if (early) onAction(...early);
}

/** @param {unknown} error */
export function showStartFailure(error) {
  showStarting();
  starting.setAttribute("role", "alert");
  starting.textContent = `The page could not start (${error}). Reload it, and check that WebAssembly is switched on.`;
}

/**
 * @param {string} tab
 * @param {boolean} isIdle Whether nothing stands under the form.
 */
export function showTab(tab, isIdle) {
  main.classList.toggle("idle", isIdle);
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = link.getAttribute("data-tab") === tab ? "page" : null;
  }
  // Taken out and not hidden, since the other forms have a #network of their own.
  if (tab !== "trade") tradeTab.remove();
  else if (!tradeTab.isConnected) main.prepend(tradeTab);
}

export const typedSubject = () => subjectBox.value;
export const chosenNetwork = () => networkList.value;

/** @param {string} subject */
export function fillTradeForm(subject, network = "auto") {
  subjectBox.value = subject;
  networkList.value = network;
}

/** @param {boolean} isCustom */
export function markEndpoints(isCustom) {
  find(".settings .badge").hidden = !isCustom;
}

tradeTab.addEventListener("submit", (event) => {
  event.preventDefault();
  tell("check", "", []);
});

find(".settings").addEventListener("click", () => tell("endpoints", "", []));

// Any file button. Its `data-kind` says what it asks for, where a file need not show that.
addEventListener("change", ({ target }) => {
  if (!(target instanceof HTMLInputElement) || !target.files?.length) return;
  tell("files", target.dataset.kind ?? "", chosenFiles(target.files));
  // So that choosing the same file again is a change.
  target.value = "";
});

// Links within the page, also those that the core renders, are followed without a reload.
addEventListener("click", (click) => {
  const link = click.target instanceof Element && click.target.closest("a[href^='?']");
  const isPlain = !(click.ctrlKey || click.metaKey || click.shiftKey || click.altKey);
  if (!link || !isPlain || click.button !== 0) return;
  click.preventDefault();
  tell("link", (link.getAttribute("href") ?? "").replace(/\?$/, ""), []);
});

// Dragged text is left to the browser, so that a link can be dropped into the box.
/** @param {DragEvent} drag */
const hasFiles = (drag) => drag.dataTransfer?.types.includes("Files");

addEventListener("dragover", (drag) => {
  if (!hasFiles(drag)) return;
  drag.preventDefault();
  dropHint.hidden = false;
});
addEventListener("dragleave", () => {
  dropHint.hidden = true;
});
addEventListener("drop", async (drag) => {
  dropHint.hidden = true;
  if (!drag.dataTransfer || !hasFiles(drag)) return;
  drag.preventDefault();
  await droppedFiles(drag.dataTransfer).then(
    (files) => tell("files", "", files),
    (error) => tell("unreadable", String(error), []),
  );
});

// The address already asks for something, which only the app can show.
if (location.search.length > 1) showStarting();
