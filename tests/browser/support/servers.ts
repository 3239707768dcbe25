// The devnet, the Base recording, the command line and small servers, all on loopback.
import { execFile, spawn } from "node:child_process";
import { once } from "node:events";
import { createServer, type RequestListener } from "node:http";
import type { AddressInfo } from "node:net";
import { resolve } from "node:path";
import { createInterface } from "node:readline";
import { text } from "node:stream/consumers";

export const root = resolve(import.meta.dirname, "../../..");
export const reference = resolve(root, process.env.COWITNESS_REFERENCE ?? "../shared");
const binaries = resolve(root, process.env.CARGO_TARGET_DIR ?? "target", "debug");

export interface Endpoints {
  rpcUrls?: { base: string[]; [network: string]: string[] };
  apiUrl?: string;
  stagingApiUrl?: string;
  bucketUrl?: string;
  publicEndpoints: false;
}

export interface Scenario {
  name: string;
  tx: string;
  auction_id: number;
  order_uids: string[];
  trades: { uid: string; owner: string; trader: string; sold: string; received: string }[];
}

export interface Devnet {
  endpoints: Required<Endpoints>;
  scenario(name: string): Scenario;
  /** What solvers were sent for a scenario's auction. */
  body(name: string): Promise<string>;
  stop(): void;
}

/** Starts a server that announces itself with one line. */
async function announced(command: string, args: string[]) {
  const child = spawn(command, args, { stdio: ["pipe", "pipe", "inherit"] });
  await once(child, "spawn");
  for await (const line of createInterface(child.stdout)) return { child, line };
  throw new Error(`${command} ended without a word`);
}

/** Starts one of the devnet's other worlds, and gives what it says of itself. */
export async function startWorld(flag: "--pools" | "--quarter" | "--orders") {
  const { child, line } = await announced(resolve(binaries, "devnet"), [flag]);
  const said = JSON.parse(line);
  const nodes: Record<string, string> = said.rpc_urls ?? { base: said.rpc_url };
  const endpoints = {
    rpcUrls: Object.fromEntries(Object.entries(nodes).map(([name, url]) => [name, [url]])),
    apiUrl: said.api_url,
    bucketUrl: said.bucket_url,
    publicEndpoints: false,
  } as Endpoints;
  return { said, endpoints, [Symbol.dispose]: () => void child.stdin.end() };
}

export async function startDevnet(): Promise<Devnet> {
  const { child, line } = await announced(resolve(binaries, "devnet"), []);
  const said = JSON.parse(line);
  const scenario = (name: string): Scenario =>
    said.scenarios.find((it: Scenario) => it.name === name);
  return {
    endpoints: {
      rpcUrls: { base: [said.rpc_url, said.second_rpc_url] },
      apiUrl: said.api_url,
      stagingApiUrl: said.staging_api_url,
      bucketUrl: said.bucket_url,
      publicEndpoints: false,
    },
    scenario,
    body: async (name) =>
      (
        await fetch(`${said.bucket_url}/prod/base/auction/${scenario(name).auction_id}.json`)
      ).text(),
    stop: () => child.stdin.end(),
  };
}

export async function startRecording(file: string) {
  const server = resolve(reference, "tools/recording_server.py");
  const { child, line } = await announced("python3", ["-B", server, file]);
  const said = JSON.parse(line);
  const endpoints: Endpoints = {
    rpcUrls: { base: [said.rpc] },
    apiUrl: said.api,
    publicEndpoints: false,
  };
  return { endpoints, [Symbol.dispose]: () => void child.kill() };
}

export async function startSolver(mode: string) {
  const args = ["mock-solver", "0", "--mode", mode];
  const { child, line } = await announced(resolve(binaries, "cowitness"), args);
  const url = line.slice(line.indexOf("http://"));
  return {
    url,
    solve: async (body: string) => (await fetch(`${url}/solve`, { method: "POST", body })).text(),
    [Symbol.dispose]: () => void child.kill(),
  };
}

export async function serve(listener: RequestListener) {
  const server = createServer(listener).listen(0, "127.0.0.1");
  await once(server, "listening");
  return {
    url: `http://127.0.0.1:${(server.address() as AddressInfo).port}`,
    [Symbol.dispose]: () => server.close().closeAllConnections(),
  };
}

/** What the command prints, whatever its verdict. */
export function cli(args: string[], endpoints?: Endpoints): Promise<string> {
  const flags = Object.entries({
    "--rpc-url": args[0] === "penalty-cap" ? [] : endpoints?.rpcUrls?.base,
    "--api-url": endpoints?.apiUrl,
    "--staging-api-url": endpoints?.stagingApiUrl,
    "--bucket-url": endpoints?.bucketUrl,
  }).flatMap(([flag, urls]) => [urls ?? []].flat().flatMap((url) => [flag, url]));
  const env = { ...process.env, COWITNESS_NO_PUBLIC_ENDPOINTS: "1" };
  return new Promise((done, failed) =>
    execFile(resolve(binaries, "cowitness"), [...args, ...flags], { env }, (error, printed) =>
      printed ? done(printed) : failed(error),
    ),
  );
}

/** A report's JSON without the times at which it was fetched and made. */
export function timeless(json: string): unknown {
  return JSON.parse(json, (key, value) =>
    ["fetched_at", "generated_at"].includes(key) ? undefined : value,
  );
}

/** The CORS headers of CoW's API, which allows any origin but few request headers. */
export const CORS = {
  "Access-Control-Allow-Origin": "*",
  "Access-Control-Allow-Methods": "GET, POST, DELETE, OPTIONS, PUT, PATCH",
  "Access-Control-Allow-Headers": "Origin, Content-Type, X-Auth-Token, X-AppId",
};

/** What a relay does with a request: answer with this status, never answer, or else pass it on. */
type Fault = number | "hang" | undefined;

/** Stands before `upstream`, and spoils the requests that `fault` picks by their path and body. */
export function relay(upstream: string, fault: (path: string, body: string) => Fault) {
  return serve(async (request, response) => {
    const { method, url = "" } = request;
    if (method === "OPTIONS") return void response.writeHead(200, CORS).end();
    const body = await text(request);
    const status = fault(url, body);
    if (status === "hang") return;
    if (status) return void response.writeHead(status, CORS).end();
    const headers = { "Content-Type": "application/json" };
    const path = url === "/" ? "" : url;
    const answer = await fetch(upstream + path, { method, headers, body: body || undefined });
    response.writeHead(answer.status, { ...CORS, ...headers }).end(await answer.text());
  });
}
