// Loads each view's WebAssembly and calls it. web/views/src/call.rs is the other end of a call.
/** @import { Ask, Core, Endpoints, Failure, Job, Shown, View } from "./types.d.ts" */
import { find } from "./dom.js";

// The names of the trade view's files hold their hash.
const { js = "", wasm = "" } = find("script[data-wasm]").dataset;

/** @type {Map<string, Promise<View>>} */
const views = new Map();
let failures = 0;

/**
 * Whatever was thrown, as a failure. WebAssembly throws `[code, message]`.
 * @param {unknown} thrown
 * @returns {Failure}
 */
export function asFailure(thrown) {
  if (Array.isArray(thrown)) return { code: thrown[0], message: thrown[1] };
  if (thrown instanceof Error) {
    return { code: "internal", message: `cowitness itself failed (${thrown}); please report it` };
  }
  return /** @type {Failure} */ (thrown);
}

/** @param {string} name */
async function download(name) {
  const files =
    name === "trade" ? [js, wasm] : [`cowitness-view-${name}.js`, `cowitness-view-${name}_bg.wasm`];
  // The hash keeps out an older build's views, which a cache may still hold. And a browser remembers
  // that an import failed, so each new try needs another URL.
  const isPreloaded = name === "trade" && failures === 0;
  const query = isPreloaded ? "" : `?${new URLSearchParams({ build: js, try: String(failures) })}`;
  const [script, binary] = files.map((file) => new URL(file + query, document.baseURI).href);
  /** @type {[View, Response]} */
  const [view, response] = await Promise.all([import(script), fetch(binary)]);
  await view.default({ module_or_path: response });
  return view;
}

/** @param {string} name */
function forget(name) {
  views.delete(name);
  failures++;
}

/** @param {string} name */
function load(name) {
  const view =
    views.get(name) ??
    download(name).catch(() => {
      forget(name);
      const advice = "check your connection, and that WebAssembly is switched on";
      throw {
        code: "load_failed",
        message: `this part of the page could not be loaded; ${advice}`,
      };
    });
  views.set(name, view);
  return view;
}

/** The trade view, which also reads addresses, files and settings. */
export const core = () => /** @type {Promise<Core>} */ (load("trade"));

/** Starts a view's download. A failure is reported if the view is then used, and fails again. */
export const preload = (/** @type {string} */ name) => void load(name).catch(() => {});

/**
 * @param {Ask} ask
 * @param {Uint8Array[]} files
 * @param {Endpoints} endpoints
 * @param {Job} job
 * @returns {Promise<Shown>}
 */
export async function show({ view: name, question }, files, endpoints, { signal, progress }) {
  const view = await load(name);
  signal.throwIfAborted();
  const ended = new AbortController();
  /** WebAssembly that crashes, as on running out of memory, never settles its own promise. @type {Promise<never>} */
  const crashed = new Promise((_, reject) => {
    const onError = (/** @type {ErrorEvent} */ { error }) => {
      if (!(error instanceof WebAssembly.RuntimeError)) return;
      forget(name);
      reject(error);
    };
    addEventListener("error", onError, { signal: ended.signal });
  });
  const cancelled = new Promise((done) => signal.addEventListener("abort", done));
  const call = { question, files, settings: JSON.stringify(endpoints), progress, cancelled };
  const answer = Promise.race([view.show(call), crashed]).finally(() => ended.abort());
  const [json, ...downloads] = await answer;
  const { Ok: shown, Err: failure } = JSON.parse(json);
  if (failure) throw failure;
  return { ...shown, downloads };
}
