// Draws a result: the core's report, with its links, downloads and fair-price check.
/** @import { Download, Part, Shown } from "./types.d.ts" */
import { button, element, find, linkButton } from "./dom.js";
import { sentence } from "./failure.js";
import { addressOf } from "./history.js";

/** @param {string} words What a screen reader is to say. */
export function announce(words) {
  find("#announcement").textContent = words;
}

/** A claim's button stands in the fair-price check. @param {Download} download */
const isClaim = ([label]) => label === "Claim";

/** @param {Download} download */
function downloadButton([label, name, content]) {
  const save = () => {
    const href = URL.createObjectURL(new Blob([content()]));
    element("a", { href, download: name }).click();
    // Some browsers read the blob only once the user has chosen a folder.
    setTimeout(() => URL.revokeObjectURL(href), 300_000);
  };
  return button(label, save, { class: "save", "aria-label": `Download ${label}` });
}

/**
 * @param {string} label
 * @param {string} text
 * @param {Record<string, string>} attributes
 */
function copyButton(label, text, attributes) {
  const copy = async () => {
    try {
      await navigator.clipboard.writeText(text);
    } catch {
      // Pages served over plain HTTP have no clipboard.
      return void prompt("Copy this:", text);
    }
    announce("Copied");
    made.toggleAttribute("data-copied", true);
    setTimeout(() => made.toggleAttribute("data-copied", false), 1500);
  };
  const made = button(label, copy, attributes);
  return made;
}

/** @param {Shown} shown */
function toolbar({ related, query, downloads }) {
  const address = query && addressOf(query);
  return element(
    "div",
    { class: "actions toolbar" },
    ...related.map(linkButton),
    address && copyButton("Copy link", address, { "data-copy": address }),
    element(
      "span",
      { class: "downloads" },
      ...downloads.filter((it) => !isClaim(it)).map(downloadButton),
    ),
  );
}

/** One of several files. It is open unless it passed. @param {Part} part */
function listed({ name, shown, failure }) {
  const headline = element("span", { class: "soft" }, shown?.title ?? "Not checked");
  const details = element(
    "details",
    { class: "card part" },
    element("summary", {}, `${name} `, headline),
    shown && drawResult(shown),
    failure && element("p", { "data-error": failure.code }, sentence(failure)),
  );
  details.toggleAttribute("open", shown?.verdict !== "PASS");
  return details;
}

/**
 * @param {Shown} shown
 * @param {() => void} [retry]
 */
export function drawResult(shown, retry) {
  const report = element("div", { class: "report" });
  // The core renders it, and escapes all outside text.
  report.innerHTML = shown.html;
  for (const marked of report.querySelectorAll("dd[data-copy]")) {
    marked.append(copyButton("Copy", marked.getAttribute("data-copy") ?? "", { class: "copy" }));
  }
  // What happened to the order comes first, and then the fair-price check and the buttons.
  const receipts = report.querySelector("h2:has(+ article)");
  if (shown.price_check || shown.price) receipts?.before(element("section", { id: "price" }));
  receipts?.before(toolbar(shown));
  if (shown.older) {
    const trades = [...report.querySelectorAll("section:has(a[href^='?'])")].at(-1);
    trades?.after(element("div", { class: "actions" }, linkButton(shown.older)));
  }
  const again = shown.is_worth_retrying && retry && button("Try again", retry);
  return element(
    "div",
    {},
    shown.notice && element("div", { class: "notice" }, element("p", {}, shown.notice), again),
    !receipts && toolbar(shown),
    report,
    ...(shown.parts ?? []).map(listed),
  );
}

/** By the verdict of the best-price check: its look, and its answer. @type {Record<string, string[]>} */
const PRICE_ANSWERS = {
  PASS: ["good", "Yes"],
  UNCERTAIN: ["doubt", "No: there are grounds for a claim"],
  INFO: ["info", "Not established"],
};

const CLAIM_HOLDS =
  "The claim is a short text with the order, the better route, the amount, the deadline and where to send it.";

/**
 * Fills the place that a certificate keeps for its fair-price check.
 * @param {string[]} answer Its tone and its words.
 * @param {import("./dom.js").Child[]} content
 */
export function drawPrice([tone, words], ...content) {
  const badge = element("span", { class: `badge ${tone}` }, words);
  const heading = element("h2", {}, "Was the price fair? ", badge);
  find("#price")?.replaceChildren(element("div", { class: "card" }, heading, ...content));
}

/** @param {Shown} priced The certificate that holds the check. */
export function drawPriceFinding({ price, downloads }) {
  const claim = downloads.find(isClaim);
  drawPrice(
    PRICE_ANSWERS[price?.verdict ?? "INFO"],
    // With grounds for a claim, the verdict above has just given the figures.
    element("p", {}, claim ? CLAIM_HOLDS : price?.detail),
    claim && element("div", { class: "actions" }, downloadButton(claim)),
  );
}
