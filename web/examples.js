// The examples' bundles are fetched as the page starts, so that they work once the network is gone.

/** @param {string} name */
async function fetchBundle(name) {
  const response = await fetch(new URL(`./${name}.json`, import.meta.url), { priority: "low" });
  return response.ok ? response.text() : undefined;
}

const early = new Map(
  ["honest", "dishonest"].map((name) => [name, fetchBundle(name).catch(() => {})]),
);

/** @param {string} name */
export async function exampleBundle(name) {
  return (await early.get(name)) ?? fetchBundle(name).catch(() => {});
}
