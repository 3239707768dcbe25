const script = /** @type {HTMLElement} */ (document.querySelector("script[data-wasm]"));
const { js = "", wasm } = script.dataset;

try {
  await (await import(js)).default({ module_or_path: wasm });
} catch (error) {
  const status = document.querySelector("#loading [role=status]");
  status?.replaceChildren(
    `The page could not start (${error}). Reload it, and check that WebAssembly is switched on.`,
  );
}
