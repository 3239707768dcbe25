// Each tab's form: which one is showing, what it holds, and filling it from an address.
/** @import { Tab, Upload } from "./types.d.ts" */
import { element, find, NETWORKS, networkOptions } from "./dom.js";
import { preload } from "./views.js";

/** @param {Tab} name */
function fromTemplate(name) {
  const { content } = /** @type {HTMLTemplateElement} */ (find(`#${name}-tab`));
  return element("div", {}, document.importNode(content, true));
}

/** Only one is in the document at a time, since several have a #network. */
export const tabs = {
  trade: find("#trade-tab"),
  wallets: fromTemplate("wallets"),
  auction: fromTemplate("auction"),
  solver: fromTemplate("solver"),
};

/** @type {Tab} */
let showing = "trade";
export const currentTab = () => showing;

/**
 * @param {Tab} tab
 * @param {string} name
 * @returns {HTMLInputElement}
 */
export const field = (tab, name) => find(`[name=${name}]`, tabs[tab]);

/** @param {Tab} tab */
export function showTab(tab) {
  if (tab === "solver") preload("solver");
  if (tab === showing) return;
  tabs[showing].replaceWith(tabs[tab]);
  showing = tab;
  for (const link of document.querySelectorAll("nav a")) {
    link.ariaCurrent = link.getAttribute("data-tab") === tab ? "page" : null;
  }
}

/** Where an auction ran. The auction's form and the solver's always agree on it. */
export const deployment = () => ({
  network: field("auction", "net").value,
  env: field("auction", "env").value,
});

/** @param {Partial<Record<"net" | "env", string>>} chosen */
export function setDeployment(chosen) {
  for (const [name, value] of Object.entries(chosen)) {
    field("auction", name).value = value;
    field("solver", name).value = value;
  }
}

/** The files that the forms hold. `auction` stands in for an auction's id. */
export const attached = /** @type {Partial<Record<Slot, Upload>>} */ ({});
/** @typedef {"auction" | "body" | "response"} Slot */

/**
 * @param {Slot} slot
 * @param {Upload | undefined} upload
 */
export function attach(slot, upload) {
  attached[slot] = upload;
  const tab = tabs[slot === "auction" ? "auction" : "solver"];
  find(`[data-without=${slot}]`, tab).hidden = !!upload;
  find(`[data-with=${slot}]`, tab).hidden = !upload;
  find(`[data-with=${slot}] .attached span`, tab).textContent = upload?.path ?? "";
  if (slot !== "auction") return;
  // A file can answer only one of the two questions.
  const isRecord = upload?.kind === "record";
  find("[value=auction]", tab).hidden = !!upload && !isRecord;
  find("[value=caps]", tab).hidden = isRecord;
}

/** The query that the wallets' form or the auction's form asks for, as it was typed. */
export function typedQuery(/** @type {"wallets" | "auction"} */ tab, /** @type {string} */ view) {
  const query = new URLSearchParams({ view });
  for (const [name, value] of new FormData(
    /** @type {HTMLFormElement} */ (find("form", tabs[tab])),
  )) {
    for (const line of String(value).split("\n")) query.append(name, line.trim());
  }
  return query;
}

/** Makes the tab's form say what an address does. */
export function fillForm(/** @type {Tab} */ tab, /** @type {string} */ address) {
  const query = new URLSearchParams(address);
  if (tab === "trade") {
    field(tab, "subject").value =
      query.get("tx") ?? query.get("order") ?? query.get("wallet") ?? "";
    field(tab, "net").value = "auto";
  } else if (tab === "auction" && query.has("auction")) {
    setDeployment({ net: query.get("net") ?? "auto", env: query.get("env") ?? "prod" });
    field(tab, "auction").value = query.get("auction") ?? "";
    attach("auction", undefined);
  } else if (tab === "wallets" && query.has("wallet")) {
    field(tab, "wallet").value = query.getAll("wallet").join("\n");
    for (const name of ["since", "until"]) field(tab, name).value = query.get(name) ?? "";
    for (const tick of tabs.wallets.querySelectorAll("input")) {
      if (tick.name === "net") tick.checked = query.getAll("net").includes(tick.value);
    }
  }
}

for (const [value, title] of NETWORKS) {
  const tick = element("input", { type: "checkbox", name: "net", value });
  find(".ticks", tabs.wallets).append(element("label", { class: "tick" }, tick, title));
}
for (const tab of /** @type {const} */ (["auction", "solver"])) {
  field(tab, "net").append(...networkOptions());
  for (const name of ["net", "env"]) {
    field(tab, name).addEventListener("change", () =>
      setDeployment({ [name]: field(tab, name).value }),
    );
  }
  for (const holder of tabs[tab].querySelectorAll("[data-with]")) {
    const slot = /** @type {Slot} */ (holder.getAttribute("data-with"));
    find("button", holder).addEventListener("click", () => attach(slot, undefined));
  }
}
