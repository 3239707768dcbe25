// Takes a user's files to the views that read them.
/** @import { Job, Part, Picked, Shown, Upload } from "./types.d.ts" */
import { ask, isIdle, leaveFor, refuse, rest, start } from "./app.js";
import { element, find } from "./dom.js";
import { bytesOf, MAX_BYTES, readUpload } from "./files.js";
import { attach, attached, currentTab, deployment, fillForm, setDeployment } from "./forms.js";
import { asFailure } from "./views.js";

/** The most files that are listed one by one. An evidence folder may hold more. */
const MAX_FILES = 200;

/** The kinds whose files are shards of one report, each with the question that reads them. @type {Record<string, string>} */
const MERGED = { backtest: "Backtest", payout: "Payout" };

/** @param {string} message */
const badFile = (message) => ({ code: "bad_file", message });

/**
 * @param {string} view
 * @param {unknown} question
 * @param {{ content: Uint8Array }[]} files
 * @param {Job} job
 */
const askOf = (view, question, files, job) =>
  ask(
    { view, question: JSON.stringify(question) },
    files.map((file) => file.content),
    job,
  );

/** The form's chain and environment. It refuses if no chain is chosen. */
function chosenDeployment() {
  if (deployment().network !== "auto") return deployment();
  refuse({ code: "no_network", message: "choose the network that the auction ran on" });
}

/** @param {Upload} file A record, for its audit, or a body, for its penalty caps. */
export function checkAuctionFile(file) {
  const place = chosenDeployment();
  if (!place) return;
  leaveFor("auction");
  const [view, question] = file.kind === "record" ? ["auction", "Record"] : ["caps", "Body"];
  start((job) => askOf(view, { [question]: place }, [file], job));
}

export function checkResponse() {
  const { body, response } = attached;
  if (!body || !response) {
    const message = "choose both the auction's body and the solver's response to it";
    return refuse({ code: "bad_options", message });
  }
  const place = chosenDeployment();
  if (!place) return;
  leaveFor("solver");
  start((job) => askOf("solver", { Response: place }, [body, response], job));
}

/**
 * Takes the chain from a file's tokens. Where they show none, a chain that the user has just chosen
 * stays, but one that is left over from the last result does not.
 * @param {Upload} upload
 */
function adoptNetwork({ kind, network }) {
  if (network || (!isIdle() && kind !== "unknown")) setDeployment({ net: network ?? "auto" });
}

/** Puts a file of an auction into its form, and checks it if the form is then complete. */
function takeForForm(/** @type {Upload} */ upload) {
  const { kind } = upload;
  const isForSolver = kind === "response" || (kind !== "record" && currentTab() === "solver");
  const isResponse = isForSolver && kind !== "body";
  if (isResponse) attach("response", upload);
  else adoptNetwork(upload);
  // A body may be for its penalty caps or for a response that is still to come.
  if (kind === "body") attach("body", upload);
  if (!isForSolver) attach("auction", upload);

  const hasNetwork = deployment().network !== "auto";
  if (hasNetwork && !isForSolver) return checkAuctionFile(upload);
  if (hasNetwork && attached.body && attached.response) return checkResponse();
  rest(isForSolver ? "solver" : "auction");
  if (!hasNetwork) find("#network").focus();
}

/** @param {Upload} upload */
const isOfAuction = ({ kind }) => ["body", "record", "response"].includes(kind);

/**
 * Checks files that need no form: one bundle, or the shards of one report.
 * @param {Upload[]} files
 * @param {Job} job
 */
async function checkAlone(files, job) {
  const [first] = files;
  if (first.kind in MERGED) return askOf("solver", MERGED[first.kind], files, job);
  if (first.kind === "manifest")
    throw badFile("this lists an audit's evidence; drop its whole folder");
  if (isOfAuction(first)) {
    throw badFile("this is part of an auction; drop it by itself, or a body with one response");
  }
  return askOf("trader", "Bundle", files, job);
}

/**
 * Checks each of several files, and lists them all under a count of their verdicts.
 * @param {Upload[]} uploads
 * @param {Part[]} unreadable
 * @param {Job} job
 * @returns {Promise<Shown>}
 */
async function list(uploads, unreadable, job) {
  const shards = Object.keys(MERGED).map((kind) => uploads.filter((it) => it.kind === kind));
  const singles = uploads.filter(({ kind }) => !(kind in MERGED)).map((upload) => [upload]);
  const parts = [...unreadable];
  for (const files of [...singles, ...shards].filter((group) => group.length > 0)) {
    const name = files.map((file) => file.path).join(", ");
    const failed = (/** @type {unknown} */ why) => ({ name, failure: asFailure(why) });
    parts.push(await checkAlone(files, job).then((shown) => ({ name, shown }), failed));
  }
  const words = parts
    .map(({ shown }) => (shown ? (shown.verdict ?? "read") : "not checked"))
    .sort()
    .reverse();
  const counts = [...new Set(words)].map(
    (word) => `${words.filter((it) => it === word).length} ${word}`,
  );
  const title = `Your files: ${counts.join(", ")}`;
  return { title, html: element("h1", {}, title).outerHTML, related: [], downloads: [], parts };
}

/**
 * Verifies the folder that holds `manifest`. Its files are hashed, so they are passed on untouched.
 * @param {Picked} manifest
 * @param {Picked[]} all
 */
function verifyFolder(manifest, all) {
  const folder = manifest.path.slice(0, -manifest.file.name.length);
  leaveFor("wallets");
  start(async (job) => {
    if (all.reduce((sum, { file }) => sum + file.size, 0) > 4 * MAX_BYTES) {
      throw badFile("the folder is over 1 GiB; verify it with the command cowitness verify");
    }
    const files = [];
    for (const picked of all) files.push({ content: await bytesOf(picked) });
    const paths = all.map(({ path }) => path.slice(folder.length));
    return askOf("trader", { Evidence: paths }, files, job);
  });
}

/** The manifest of an evidence folder, if that is what the files are. @param {Picked[]} files */
function manifestOf(files) {
  const isAtTop = (/** @type {Picked} */ { path }) => {
    const folder = path.slice(0, path.lastIndexOf("/") + 1);
    return files.every((other) => other.path.startsWith(folder));
  };
  return files.find((it) => files.length > 1 && it.file.name === "manifest.json" && isAtTop(it));
}

/**
 * @param {Picked[]} files
 * @param {string} [askedKind] What a button asked for, where a file does not show what it is.
 */
export async function openFiles(files, askedKind) {
  const manifest = manifestOf(files);
  if (manifest) return verifyFolder(manifest, files);
  if (askedKind === "evidence") {
    return refuse(
      badFile("the folder has no manifest.json; choose one that cowitness audit --bundles wrote"),
    );
  }
  if (files.length === 0 || files.length > MAX_FILES) {
    return refuse(badFile(`give from 1 to ${MAX_FILES} files, not ${files.length}`));
  }
  /** @type {[Upload[], Part[]]} */
  const [uploads, unreadable] = [[], []];
  for (const picked of files) {
    await readUpload(picked).then(
      (read) =>
        uploads.push(read.kind === "unknown" && askedKind ? { ...read, kind: askedKind } : read),
      (why) => unreadable.push({ name: picked.path, failure: asFailure(why) }),
    );
  }
  const [first] = uploads;
  const kinds =
    unreadable.length > 0
      ? ""
      : uploads
          .map(({ kind }) => kind)
          .sort()
          .join();
  const isOnForm = ["auction", "solver"].includes(currentTab());
  if (files.length === 1 && unreadable[0]?.failure) {
    refuse(unreadable[0].failure);
  } else if (kinds === "body,response") {
    const [body, response] = uploads.toSorted((a, b) => a.kind.localeCompare(b.kind));
    adoptNetwork(body);
    attach("body", body);
    takeForForm(response);
  } else if (files.length === 1 && (isOfAuction(first) || (kinds === "unknown" && isOnForm))) {
    takeForForm(first);
  } else {
    const areShards =
      kinds && first.kind in MERGED && uploads.every((it) => it.kind === first.kind);
    leaveFor(areShards ? "solver" : "trade");
    fillForm("trade", "");
    start((job) =>
      areShards || files.length === 1 ? checkAlone(uploads, job) : list(uploads, unreadable, job),
    );
  }
}
