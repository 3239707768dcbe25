// Downloads each view's WebAssembly on first use. views/src/lazy.rs is at both ends of a call.

/** @typedef {{ show(call: object): Promise<unknown> }} View */

/** @type {Map<string, Promise<View>>} */
const views = new Map();
let failures = 0;

// The page's own script has its hash in its name. Asking with that keeps older builds' views, which
// a cache may still hold, out of this one.
const build = document.querySelector("script[data-js]")?.getAttribute("data-js") ?? "";

/** @param {string} binary */
async function download(binary) {
  // A browser remembers that an import failed, so each new try needs another URL.
  const query = new URLSearchParams({ build, try: String(failures) });
  const url = (/** @type {string} */ end) => new URL(`${binary}${end}?${query}`, import.meta.url);
  const [view, wasm] = await Promise.all([import(url(".js").href), fetch(url("_bg.wasm"))]);
  await view.default({ module_or_path: wasm });
  return view;
}

/** @param {string} binary */
function forget(binary) {
  views.delete(binary);
  failures++;
}

/** @param {string} binary */
function load(binary) {
  const view =
    views.get(binary) ??
    download(binary).catch(() => {
      forget(binary);
      throw ["load_failed", "this part of the page could not be loaded; check your connection"];
    });
  views.set(binary, view);
  return view;
}

/** @param {string} binary */
export function preloadView(binary) {
  // A failure is reported if the view is then used, and fails again.
  load(binary).catch(() => {});
}

/**
 * Rejects with `[code, message]`, or with whatever stopped the view.
 * @param {string} binary
 * @param {string} request
 * @param {Uint8Array[]} files
 * @param {(line: string) => void} progress
 * @param {Promise<void>} cancelled
 */
export async function showView(binary, request, files, progress, cancelled) {
  const view = await load(binary);
  const ended = new AbortController();
  // WebAssembly that crashes, as on running out of memory, never settles its own promise.
  const crashed = new Promise((_, reject) => {
    const onError = (/** @type {ErrorEvent} */ { error }) => {
      if (!(error instanceof WebAssembly.RuntimeError)) return;
      forget(binary);
      reject(error);
    };
    addEventListener("error", onError, { signal: ended.signal });
  });
  const shown = view.show({ request, files, progress, cancelled });
  return Promise.race([shown, crashed]).finally(() => ended.abort());
}

/** Has offline.js keep every view. It waits for a quiet moment, so that no verdict waits for it. */
export function keepForOffline() {
  // Without it, as on plain HTTP, the page works as before but needs the network.
  navigator.serviceWorker?.register("offline.js").catch(() => {});
}
