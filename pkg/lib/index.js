// index.d.ts documents all that is exported here.
/** @import * as Api from "./index.d.ts" */
import load, * as wasm from "../dist/cowitness-pkg.js";

export class CowitnessError extends Error {
  /** @param {Api.ErrorCode} code @param {string} message @param {ErrorOptions} [options] */
  constructor(code, message, options) {
    super(message, options);
    this.name = "CowitnessError";
    this.code = code;
  }
}

/** @type {Promise<unknown> | undefined} */
let loading;

/** @type {typeof Api.init} */
export async function init(source) {
  loading ??= load(source === undefined ? undefined : { module_or_path: source });
  try {
    await loading;
  } catch (cause) {
    loading = undefined;
    const message = "the WebAssembly could not be loaded; pass its URL or bytes to init()";
    throw new CowitnessError("load_failed", message, { cause });
  }
}

/** @type {typeof Api.certify} */
export async function certify(subject, options = {}) {
  const text = string(subject, "bad_subject", "the subject");
  return certified(await online(options, (own, call) => wasm.certify(text, own, call)));
}

/** @type {typeof Api.order} */
export async function order(subject, options = {}) {
  const text = string(subject, "bad_subject", "the subject");
  return reported(await online(options, (own, call) => wasm.order(text, own, call)));
}

/** @type {typeof Api.receipt} */
export async function receipt(uid, options = {}) {
  const text = string(uid, "bad_subject", "the order's uid");
  const { waitMs = 0, ...rest } = options ?? {};
  if (typeof waitMs !== "number" || !(waitMs >= 0)) {
    throw new CowitnessError("bad_options", "waitMs must be a number, zero or above");
  }
  const texts = await online(rest, (own, call) => wasm.receipt(text, waitMs, own, call));
  const [json, html, bundle] = texts;
  /** @type {Api.Certificate} */
  const certificate = JSON.parse(json);
  // The order asked about always has the first outcome.
  const asked = /** @type {Api.OrderOutcome} */ (certificate.outcomes[0]);
  const all = certificate.checks.flatMap((finding) =>
    finding.check === "C10.order-ledger" ? (finding.orders ?? []) : [],
  );
  const trades = all.filter((trade) => trade.uid === asked.uid);
  return { ...asked, trades, html, certificate, bundle };
}

/** @type {typeof Api.audit} */
export async function audit(wallets, options = {}) {
  const pasted = [wallets].flat().map((wallet) => string(wallet, "bad_subject", "a wallet"));
  const whole = {
    ...options,
    wallets: pasted,
    network: [options?.network ?? []].flat().map(String),
  };
  const [json, html, markdown, ledger = ""] = await online(whole, wasm.audit);
  return { report: JSON.parse(json), html, markdown, ledger };
}

/** @type {typeof Api.verifyBundle} */
export async function verifyBundle(bundle) {
  const text = new TextDecoder().decode(bytes(bundle, "bad_bundle"));
  return certified(await run(() => wasm.verifyBundle(text)));
}

/** @type {typeof Api.decodeSettlement} */
export async function decodeSettlement(calldata, options) {
  const text = string(calldata, "bad_calldata", "the calldata");
  const [json] = await run(() => wasm.decodeSettlement(text, optionsJson(options)));
  return JSON.parse(json);
}

/** @type {typeof Api.replayPenaltyCaps} */
export async function replayPenaltyCaps(auction, options) {
  const { id, file } = idOrFile(auction, "body", "bad_body");
  return reported(
    await online(options, (own, call) => wasm.replayPenaltyCaps(id, file, own, call)),
  );
}

/** @type {typeof Api.auditAuction} */
export async function auditAuction(auction, options) {
  const { id, file } = idOrFile(auction, "record", "bad_record");
  return reported(await online(options, (own, call) => wasm.auditAuction(id, file, own, call)));
}

/** @type {typeof Api.checkSolverResponse} */
export async function checkSolverResponse(files, options) {
  const [body, response] = [bytes(files?.body, "bad_body"), bytes(files?.response, "bad_options")];
  return reported(await run(() => wasm.checkSolverResponse(body, response, optionsJson(options))));
}

/** @typedef {[json: string, html: string, bundle: string, ...more: string[]]} Texts */

/** @param {Texts} texts */
function certified([json, html, bundle, claim, ...versionNotes]) {
  return { certificate: JSON.parse(json), html, bundle, claim: claim || null, versionNotes };
}

/** @param {Texts} texts */
function reported([json, html]) {
  return { report: JSON.parse(json), html };
}

/** @param {() => unknown} job */
async function run(job) {
  await init();
  try {
    return /** @type {Texts} */ (await job());
  } catch (cause) {
    if (cause instanceof CowitnessError) throw cause;
    if (Array.isArray(cause)) throw new CowitnessError(cause[0], cause[1]);
    throw new CowitnessError("internal", `cowitness failed (${cause}); please report it`, {
      cause,
    });
  }
}

/**
 * Parts the options that every fetching call takes from the job's own.
 * @param {Api.FetchOptions} options
 * @param {(own: string, call: object) => unknown} job
 */
async function online(options, job) {
  const { rpcUrls, apiUrl, stagingApiUrl, bucketUrl, publicEndpoints, ...rest } = options ?? {};
  const { fetch = globalThis.fetch, signal, deadlineMs, onProgress, ...own } = rest;
  if (typeof fetch !== "function" || !((deadlineMs ?? 1) > 0)) {
    throw new CowitnessError("bad_options", "fetch must be a function, and deadlineMs above zero");
  }
  let abort = () => {};
  const aborted = new Promise((resolve) => {
    abort = () => resolve(undefined);
  });
  signal?.addEventListener("abort", abort);
  const call = {
    endpoints: optionsJson({ rpcUrls, apiUrl, stagingApiUrl, bucketUrl, publicEndpoints }),
    fetch: (/** @type {Request} */ request) => send(fetch, request),
    deadlineMs,
    aborted,
    // Deferred, so that a callback that throws cannot unwind through the WebAssembly.
    progress: (/** @type {number} */ answered, /** @type {number} */ sent) =>
      queueMicrotask(() => onProgress?.({ answered, sent })),
  };
  try {
    return await run(() => {
      if (signal?.aborted) throw new CowitnessError("aborted", "the call was aborted");
      return job(optionsJson(own), call);
    });
  } finally {
    signal?.removeEventListener("abort", abort);
  }
}

/**
 * Calls `fetch` as every implementation expects, and gives this platform's own `Response`.
 * @param {Api.Fetch} fetch
 * @param {Request} request
 */
async function send(fetch, request) {
  const { url, method, signal, redirect, referrerPolicy } = request;
  const headers = Object.fromEntries(request.headers);
  const body = method === "POST" ? { body: await request.text() } : {};
  const reply = await fetch(url, { method, headers, signal, redirect, referrerPolicy, ...body });
  const response =
    reply instanceof Response
      ? reply
      : new Response(await reply.arrayBuffer(), {
          status: reply.status,
          headers: { "Retry-After": reply.headers.get("Retry-After") ?? "" },
        });
  // A request that has been collected no longer passes on an abort, and the body is still unread.
  requests.set(response, request);
  return response;
}

/** @type {WeakMap<Response, Request>} */
const requests = new WeakMap();

/** @param {unknown} options */
function optionsJson(options) {
  try {
    // A chain's id may be a number, as wallets give it.
    return JSON.stringify(options ?? {}, (key, value) =>
      key === "network" && ["number", "bigint"].includes(typeof value) ? String(value) : value,
    );
  } catch (cause) {
    throw new CowitnessError("bad_options", "the options must be plain data", { cause });
  }
}

/** @param {unknown} value @param {Api.ErrorCode} code @param {string} name */
function string(value, code, name) {
  if (typeof value === "string") return value;
  throw new CowitnessError(code, `${name} must be a string`);
}

/** @param {unknown} file @param {Api.ErrorCode} code */
function bytes(file, code) {
  if (file instanceof Uint8Array) return file;
  if (file instanceof ArrayBuffer) return new Uint8Array(file);
  return new TextEncoder().encode(string(file, code, "a file that is not bytes"));
}

/** @param {unknown} auction @param {string} key @param {Api.ErrorCode} code */
function idOrFile(auction, key, code) {
  if (typeof auction === "object" && auction !== null) {
    return { id: 0n, file: bytes(Reflect.get(auction, key), code) };
  }
  const isExact = typeof auction !== "number" || Number.isSafeInteger(auction);
  if (isExact && /^\d{1,19}$/.test(String(auction))) return { id: BigInt(String(auction)) };
  throw new CowitnessError("bad_options", `give an auction's id as a whole number, or { ${key} }`);
}
