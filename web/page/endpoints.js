// The dialog of endpoint settings.
/** @import { Settings } from "./types.d.ts" */
import { find, NETWORKS, networkOptions } from "./dom.js";
import { endpoints, readSettings, storeSettings, urlsOf } from "./settings.js";
import { asFailure } from "./views.js";

const SERVICES = /** @type {const} */ (["apiUrl", "stagingApiUrl", "bucketUrl"]);

/** In place of settings that cannot be read, these contact nobody. @type {Settings} */
const SILENT = {
  rpcUrls: {},
  apiUrl: null,
  stagingApiUrl: null,
  bucketUrl: null,
  publicEndpoints: false,
};

/** @type {HTMLDialogElement} */
const dialog = find("#endpoints");
/** @type {HTMLSelectElement} */
const network = find("#node-network");
/** @type {HTMLTextAreaElement} */
const nodes = find("textarea", dialog);
const problem = find(".problem", dialog);
/** @returns {HTMLInputElement} */
const box = (/** @type {string} */ name) => find(`[name=${name}]`, dialog);

/** The settings as they were when the dialog was opened. */
let opened = SILENT;
/** The nodes of each chain whose box has been typed in. @type {Map<string, string>} */
const typedNodes = new Map();

/** @param {string} name */
const nodesOf = (name) => typedNodes.get(name) ?? opened.rpcUrls[name]?.join("\n") ?? "";

function summariseNodes() {
  const set = [...NETWORKS].filter(([name]) => nodesOf(name).trim()).map(([, title]) => title);
  find("#nodes-set").textContent =
    set.length > 0 ? `Set for ${set.join(", ")}.` : "A second node can confirm a revert.";
}

/** @param {string | null | undefined} atHand The chain whose nodes to show first. */
export async function openEndpoints(atHand) {
  const { settings, failure } = await endpoints();
  opened = settings ?? SILENT;
  typedNodes.clear();
  problem.textContent = failure?.message ?? "";
  network.value = atHand ?? Object.keys(opened.rpcUrls)[0] ?? "mainnet";
  nodes.value = nodesOf(network.value);
  for (const name of SERVICES) box(name).value = opened[name] ?? "";
  box("publicEndpoints").checked = opened.publicEndpoints;
  summariseNodes();
  dialog.showModal();
}

/** Applies only what was changed here, so that what another tab has saved since stays. */
function withChanges(/** @type {Settings} */ current) {
  const merged = structuredClone(current);
  for (const [name, text] of typedNodes) {
    const urls = text.split(/[,;]*(?:\s+|$)/).filter(Boolean);
    if (urls.length > 0) merged.rpcUrls[name] = urls;
    else delete merged.rpcUrls[name];
  }
  for (const name of SERVICES) {
    const url = box(name).value.trim() || null;
    if (url !== opened[name]) merged[name] = url;
  }
  const isPublic = box("publicEndpoints").checked;
  if (isPublic !== opened.publicEndpoints) merged.publicEndpoints = isPublic;
  return merged;
}

async function markCustom() {
  const { settings } = await endpoints();
  find(".settings .badge").hidden = !!settings?.publicEndpoints && urlsOf(settings).length === 0;
}

/** @param {() => void} onChange Called once other endpoints are in use. */
export function startEndpoints(onChange) {
  /** @param {Settings | null} settings */
  function use(settings) {
    if (storeSettings(settings) || !settings) dialog.close();
    else problem.textContent = "In use, but this browser will not keep them.";
    markCustom();
    onChange();
  }
  network.append(...networkOptions());
  network.addEventListener("change", () => {
    nodes.value = nodesOf(network.value);
  });
  nodes.addEventListener("input", () => {
    typedNodes.set(network.value, nodes.value);
    summariseNodes();
  });
  dialog.addEventListener("submit", async (event) => {
    event.preventDefault();
    const merged = withChanges((await endpoints()).settings ?? SILENT);
    await readSettings(JSON.stringify(merged)).then(use, (why) => {
      problem.textContent = `Not saved: ${asFailure(why).message}.`;
    });
  });
  box("cancel").addEventListener("click", () => dialog.close());
  box("forget").addEventListener("click", () => use(null));
  addEventListener("storage", markCustom);
  markCustom();
}
