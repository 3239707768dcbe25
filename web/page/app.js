// What the page is showing, and every change to that.
/** @import { Ask, Destination, Failure, Job, Shown, Tab } from "./types.d.ts" */
import { button, element, find, NETWORKS } from "./dom.js";
import { openEndpoints } from "./endpoints.js";
import { failureCard, sentence } from "./failure.js";
import { currentTab, fillForm, showTab } from "./forms.js";
import * as history from "./history.js";
import { announce, drawPrice, drawPriceFinding, drawResult } from "./result.js";
import { endpoints } from "./settings.js";
import { asFailure, core, show } from "./views.js";

/** How many results Back and Forward show again without fetching. */
const RESULTS_KEPT = 8;

const outcome = find("#outcome");
const ownTitle = document.title;

let running = new AbortController();
/** Does again what gave the present result or failure, if trying again can change it. @type {(() => void) | undefined} */
let repeat;
/** The chain whose nodes have just failed. @type {Failure["network"]} */
let failedNetwork;
/** By the mark of their history entry. @type {Map<number | undefined, { tab: Tab, shown: Shown }>} */
const kept = new Map();

/** Whether nothing stands under the form. */
export const isIdle = () => !outcome.hasChildNodes();
export const isBusy = () => !!outcome.querySelector("[role=progressbar]");

/**
 * Puts something under the form. It stops whatever is running, so that a slow job cannot overwrite
 * a later result.
 * @param {HTMLElement} [content]
 */
function settle(content, said = "") {
  running.abort();
  running = new AbortController();
  failedNetwork = undefined;
  outcome.replaceChildren(...(content ? [content] : []));
  find("main").classList.toggle("idle", !content);
  document.title = ownTitle;
  announce(said);
  return running.signal;
}

/** Opens the settings at the chain that the user is looking at, or whose nodes have just failed. */
export function changeEndpoints() {
  const named = new URLSearchParams(location.search).get("net");
  openEndpoints(failedNetwork ?? (named && NETWORKS.has(named) ? named : undefined));
}

/** Fetches the present result again, as other endpoints may give another. */
export function refresh() {
  kept.clear();
  repeat?.();
}

/** @param {Failure} failure */
function fail(failure) {
  const remedies = [button("Try again", refresh), button("Change endpoints", changeEndpoints)];
  settle(failureCard(failure, repeat ? remedies : []));
  failedNetwork = failure.network;
}

/** A new history entry, for what has no address. @param {Tab} tab */
export function leaveFor(tab) {
  history.pushEntry(tab === "trade" ? "" : `?view=${tab}`);
  showTab(tab);
  repeat = undefined;
}

/** Shows a tab's form with nothing under it. @param {Tab} tab */
export function rest(tab = currentTab()) {
  leaveFor(tab);
  settle();
}

/** Fails on input, so that the address no longer names the result that was shown before. */
export function refuse(/** @type {Failure} */ failure) {
  leaveFor(currentTab());
  fail(failure);
}

/** @param {string} title */
const meter = (title) =>
  element("div", { class: "meter", role: "progressbar", "aria-label": title });

/**
 * Shows progress while `work` runs, and then its result or its failure.
 * @param {(job: Job) => Promise<Shown | undefined>} work It gives nothing if it has moved on.
 */
export async function start(work) {
  const title = "Gathering the evidence";
  const line = element("p", { class: "soft" });
  const heading = element("h1", {}, `${title}…`);
  const top = element(
    "div",
    { class: "titled" },
    heading,
    button("Cancel", () => rest()),
  );
  const signal = settle(
    element("div", { class: "card busy" }, top, meter(title), line),
    "Checking",
  );
  try {
    const shown = await work({ signal, progress: (text) => line.replaceChildren(text) });
    if (shown && !signal.aborted) keepAndShow(shown);
  } catch (thrown) {
    if (!signal.aborted) fail(asFailure(thrown));
  }
}

/**
 * @param {Ask} question
 * @param {Uint8Array[]} files
 * @param {Job} job
 */
export const ask = async (question, files, job) => show(question, files, await endpoints(), job);

/** @param {Shown} shown */
function keepAndShow(shown) {
  const mark = Math.random();
  history.markEntry(shown.query ?? location.search, mark);
  kept.set(mark, { tab: currentTab(), shown });
  if (kept.size > RESULTS_KEPT) kept.delete(kept.keys().next().value);
  display(shown);
}

/** @param {Shown} first A result as its view gave it. */
function display(first) {
  // A price below the baseline changes the verdict, so that certificate takes the first one's place.
  const shown = first.priced?.price?.verdict === "UNCERTAIN" ? first.priced : first;
  const signal = settle(drawResult(shown, repeat && refresh), shown.title);
  document.title = `${shown.title} · cowitness`;
  history.restoreFocus();
  if (first.priced) drawPriceFinding(first.priced);
  else if (first.price_check) checkPrice(first, first.price_check, signal);
}

/**
 * @param {Shown} shown
 * @param {Ask} question
 * @param {AbortSignal} signal
 */
async function checkPrice(shown, question, signal) {
  drawPrice(["info", "Checking"], meter("Comparing it with the public pools of its day"));
  try {
    const priced = await ask(question, [], { signal, progress() {} });
    if (signal.aborted) return;
    shown.priced = priced;
    if (priced.price?.verdict === "UNCERTAIN") display(shown);
    else drawPriceFinding(priced);
  } catch (thrown) {
    if (signal.aborted) return;
    const again = button("Check the price again", () => checkPrice(shown, question, signal));
    drawPrice(["info", "Not checked"], element("p", {}, sentence(asFailure(thrown))), again);
  }
}

/** @param {string} name */
async function exampleBundle(name) {
  const response = await fetch(`${name}.json`).catch(() => undefined);
  if (response?.ok) return new Uint8Array(await response.arrayBuffer());
  throw { code: "load_failed", message: "the example could not be loaded; check your connection" };
}

/**
 * @param {Destination} destination
 * @param {Job} job
 * @returns {Promise<Shown | undefined>}
 */
async function reach({ ask: question, example, failure }, job) {
  if (failure) throw failure;
  if (!question) return void settle();
  const shown = await ask(question, example ? [await exampleBundle(example)] : [], job);
  return shown.instead ? reach(JSON.parse((await core()).readQuery(shown.instead)), job) : shown;
}

/**
 * Goes where a form leads.
 * @param {(core: import("./types.d.ts").Core) => string} read Gives the destination's JSON.
 */
export function submit(read) {
  repeat = () => submit(read);
  start(async (job) => {
    /** @type {Destination} */
    const destination = JSON.parse(read(await core()));
    job.signal.throwIfAborted();
    if (destination.failure) return void refuse(destination.failure);
    if (destination.query !== location.search) history.pushEntry(destination.query);
    history.noteForm();
    return reach(destination, job);
  });
}

/** Shows what the address bar says: on loading, after a link, and on Back and Forward. */
export function followAddress() {
  const query = location.search;
  const known = kept.get(history.entryMark());
  /** @param {Tab} tab */
  const showForm = (tab, address = query) => {
    showTab(tab);
    fillForm(tab, address);
    history.restoreForm();
  };
  const blank = /** @type {Tab | undefined} */ (
    /^\?view=(wallets|auction|solver)$/.exec(query)?.[1]
  );
  repeat = blank || !query ? undefined : followAddress;
  if (known) {
    showForm(known.tab);
    return display(known.shown);
  }
  // A blank form needs no WebAssembly.
  if (!repeat) {
    showForm(blank ?? "trade");
    return void settle();
  }
  start(async (job) => {
    /** @type {Destination} */
    const destination = JSON.parse((await core()).readQuery(query));
    job.signal.throwIfAborted();
    showForm(destination.tab, destination.query);
    if (destination.failure) repeat = undefined;
    return reach(destination, job);
  });
}
