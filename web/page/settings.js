// Where endpoint settings come from: this browser's storage, or else the site's config.json. Never
// the address bar, so that a shared link cannot choose who vouches for it.
/** @import { Endpoints, Settings } from "./types.d.ts" */
import { asFailure, core } from "./views.js";

/** The number is the version of the stored format. */
const KEY = "cowitness.endpoints.1";

/** @param {string} cause */
const unusable = (cause) => ({
  code: "bad_options",
  message: `this site's config.json is unusable (${cause})`,
});

/** A config.json that cannot be read is a failure, since it may have switched public hosts off. */
async function fetchConfig() {
  const response = await fetch("config.json").catch(() => {
    throw unusable("no answer; check your connection, and reload");
  });
  // How static hosts say that there is no such file.
  const isPage = response.ok && response.headers.get("Content-Type")?.includes("html");
  if (isPage || [403, 404, 410].includes(response.status)) return "{}";
  if (!response.ok) throw unusable(`HTTP ${response.status}`);
  return response.text().catch(() => Promise.reject(unusable("it was cut off")));
}

// Fetched now, beside the WebAssembly. A failure is reported once the endpoints are needed.
const config = fetchConfig();
config.catch(() => {});

/** What was saved where the browser allows no storage. @type {string | null} */
let unstored = null;

function stored() {
  try {
    return unstored ?? localStorage.getItem(KEY);
  } catch {
    return null;
  }
}

/**
 * Refuses what the core would, and what the Content-Security-Policy would block without a word.
 * @param {string} json
 * @returns {Promise<Settings>}
 */
export async function readSettings(json) {
  /** @type {Settings} */
  const settings = JSON.parse((await core()).readSettings(json));
  const isBlocked = (/** @type {string} */ text) => {
    const { protocol, hostname, origin } = new URL(text, location.href);
    const isLocal = ["localhost", "127.0.0.1"].includes(hostname) || origin === location.origin;
    return protocol === "http:" && !isLocal;
  };
  if (urlsOf(settings).some(isBlocked)) {
    const rule = "this page may use http:// only for localhost and 127.0.0.1";
    throw { code: "bad_options", message: `${rule}; give an https:// URL` };
  }
  return settings;
}

/** Every URL that is set. @param {Settings} settings */
export const urlsOf = ({ rpcUrls, apiUrl, stagingApiUrl, bucketUrl }) =>
  [...Object.values(rpcUrls).flat(), apiUrl, stagingApiUrl, bucketUrl].flatMap((url) => url || []);

/**
 * The endpoints in use. They are read afresh each time, since another tab may have changed them.
 * @returns {Promise<Endpoints>}
 */
export async function endpoints() {
  try {
    const own = stored();
    if (own !== null) return { settings: await readSettings(own) };
    const refuse = (/** @type {unknown} */ why) => Promise.reject(unusable(asFailure(why).message));
    return { settings: await readSettings(await config).catch(refuse) };
  } catch (thrown) {
    return { failure: asFailure(thrown) };
  }
}

/**
 * Stores settings, or forgets them. It is false if they last only until the page is closed.
 * @param {Settings | null} settings
 */
export function storeSettings(settings) {
  const json = settings && JSON.stringify(settings);
  try {
    if (json) localStorage.setItem(KEY, json);
    else localStorage.removeItem(KEY);
    unstored = null;
    return true;
  } catch {
    unstored = json;
    return false;
  }
}
