// Checking one trade needs none of what judges wallets, auctions and solvers, so that code loads on first use. It is
// the npm package's WebAssembly, whose exports are in pkg/src/lib.rs.
const url = new URL("./cowitness-pkg.js", import.meta.url).href;

/** @type {Promise<Record<string, (...args: unknown[]) => unknown>> | undefined} */
let loading;
let failures = 0;

export function loadTools() {
  if (!loading) {
    // A browser remembers that an import failed, so each new try needs another URL.
    loading = import(failures ? `${url}?try=${failures}` : url).then(async (tools) => {
      await tools.default();
      return tools;
    });
    loading.catch(() => {
      loading = undefined;
      failures++;
    });
  }
  return loading;
}

/**
 * Rejects with `[code, message]`.
 * @param {string} name
 * @param {unknown[]} args
 * @param {string} endpoints
 * @param {(answered: number, sent: number) => void} progress
 * @param {AbortSignal} signal
 */
export async function runTool(name, args, endpoints, progress, signal) {
  const aborted = new Promise((resolve) => signal.addEventListener("abort", resolve));
  const tools = await loadTools().catch(() => {
    throw ["load_failed", "this part of the page could not be loaded; check your connection"];
  });
  signal.throwIfAborted();
  return tools[name](...args, { endpoints, progress, aborted });
}
