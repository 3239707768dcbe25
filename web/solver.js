// The solver views are of no use to a trader, so their code loads on first use.
const url = new URL("./cowitness-solver.js", import.meta.url).href;

/** @type {Promise<Record<string, (...args: unknown[]) => unknown>> | undefined} */
let loading;
let failures = 0;

export function loadSolver() {
  if (!loading) {
    // A browser remembers that an import failed, so each new try needs another URL.
    loading = import(failures ? `${url}?try=${failures}` : url).then(async (solver) => {
      await solver.default();
      return solver;
    });
    loading.catch(() => {
      loading = undefined;
      failures++;
    });
  }
  return loading;
}

/**
 * Calls an export of web/solver/src/lib.rs. Rejects with `[code, message]`.
 * @param {string} name
 * @param {unknown[]} args
 */
export async function runSolver(name, args) {
  const solver = await loadSolver().catch(() => {
    throw ["load_failed", "this part of the page could not be loaded; check your connection"];
  });
  return solver[name](...args);
}
