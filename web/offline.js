// A service worker that keeps one whole build of the page, so that a return visit downloads nothing
// and files can be checked offline. scripts/finish-page puts BUILD and FILES before this text.

const worker = /** @type {ServiceWorkerGlobalScope & { BUILD: string, FILES: string[] }} */ (
  /** @type {unknown} */ (self)
);

const { scope } = worker.registration;
// Other sites may share the origin, as on an IPFS gateway.
const prefix = `cowitness ${scope} `;
const cacheName = prefix + worker.BUILD;

async function keepBuild() {
  const cache = await caches.open(cacheName);
  // One by one, to leave room for the page's own requests. "no-cache" has the host confirm each
  // file, since an older build's may be in the browser's cache under the same name.
  for (const name of worker.FILES) {
    await cache.add(new Request(name, { cache: "no-cache", priority: "low" }));
  }
  await worker.skipWaiting();
}

async function dropOtherBuilds() {
  const others = (await caches.keys()).filter((it) => it.startsWith(prefix) && it !== cacheName);
  await Promise.all(others.map((name) => caches.delete(name)));
  await worker.clients.claim();
}

worker.addEventListener("install", (event) => event.waitUntil(keepBuild()));
worker.addEventListener("activate", (event) => event.waitUntil(dropOtherBuilds()));

// Only the page's own files are answered here. config.json and all evidence come from the network.
worker.addEventListener("fetch", (event) => {
  const { url, method } = event.request;
  if (method !== "GET" || !url.startsWith(scope)) return;
  const path = url.slice(scope.length).replace(/[?#].*/, "");
  const name = path === "" || path === "index.html" ? "./" : path;
  if (!worker.FILES.includes(name)) return;
  const kept = caches.match(name, { cacheName });
  event.respondWith(kept.then((response) => response ?? fetch(event.request)));
});
