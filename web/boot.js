// Starts the page's WebAssembly. The frame already works while that is on its way.
import { showStartFailure } from "./frame.js";

const script = /** @type {HTMLElement} */ (document.querySelector("script[data-wasm]"));
const { js = "", wasm } = script.dataset;

try {
  await (await import(js)).default({ module_or_path: wasm });
} catch (error) {
  showStartFailure(error);
}
