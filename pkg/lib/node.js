// Node's fetch cannot read a file, so the WebAssembly is loaded here.
import { readFileSync } from "node:fs";
import { initSync } from "../dist/cowitness-pkg.js";

initSync({ module: readFileSync(new URL("../dist/cowitness-pkg_bg.wasm", import.meta.url)) });

export * from "./index.js";
