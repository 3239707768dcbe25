// The built page as an IPFS gateway serves it.
import { readFile } from "node:fs/promises";
import { extname, resolve } from "node:path";
import { gzipSync } from "node:zlib";
import { type Endpoints, root, serve } from "./servers.ts";

const FOLDER = "/ipfs/bafybeigdyrzt5sfp7udm7hu76uh7y26nf3efuylqabf3oclgtqy55fbzdi/";
const TYPES: Record<string, string> = {
  ".html": "text/html",
  ".js": "text/javascript",
  ".css": "text/css",
  ".svg": "image/svg+xml",
  ".wasm": "application/wasm",
};

const gzipped = new Map<string, Buffer>();

/** A file of the page, as it is downloaded. */
export async function packed(name: string) {
  const content = gzipped.get(name) ?? gzipSync(await readFile(resolve(root, "dist", name)));
  gzipped.set(name, content);
  return content;
}

/** `config` gives what `config.json` holds. */
export async function serveSite(config: () => Endpoints | string) {
  const configFile = (now = config()) =>
    gzipSync(typeof now === "string" ? now : JSON.stringify(now));
  const server = await serve(async (request, response) => {
    const { pathname } = new URL(request.url ?? "", "http://localhost");
    const name = pathname.startsWith(FOLDER) ? pathname.slice(FOLDER.length) || "index.html" : "";
    const content = name === "config.json" ? configFile() : await packed(name).catch(() => null);
    if (content === null) return void response.writeHead(404).end();
    const type = TYPES[extname(name)] ?? "text/plain";
    response.writeHead(200, { "Content-Type": type, "Content-Encoding": "gzip" }).end(content);
  });
  return { ...server, url: server.url + FOLDER };
}
