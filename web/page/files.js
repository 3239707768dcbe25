// The files that a user chose or dropped, folders included, each with its path.
/** @import { Picked, Upload } from "./types.d.ts" */
import { asFailure, core } from "./views.js";

/** As the core's own limit. It is tested here, before the file is in memory. */
export const MAX_BYTES = 256 << 20;

/** @param {FileList} files */
export function chosenFiles(files) {
  return [...files].map((file) => ({ path: file.webkitRelativePath || file.name, file }));
}

/**
 * @param {DataTransfer} transfer
 * @returns {Promise<Picked[]>}
 */
export async function droppedFiles(transfer) {
  // A browser lets a page read these only until the drop's event is over.
  const entries = [...transfer.items].flatMap((item) => item.webkitGetAsEntry() ?? []);
  if (!entries.some((entry) => entry.isDirectory)) return chosenFiles(transfer.files);
  return (await Promise.all(entries.map(filesUnder))).flat();
}

/**
 * @param {FileSystemEntry} entry
 * @returns {Promise<Picked[]>}
 */
async function filesUnder(entry) {
  if (entry.isFile) {
    const one = /** @type {FileSystemFileEntry} */ (entry);
    const file = await new Promise((done, failed) => one.file(done, failed));
    return [{ path: entry.fullPath.slice(1), file }];
  }
  const reader = /** @type {FileSystemDirectoryEntry} */ (entry).createReader();
  /** @type {FileSystemEntry[]} */
  const children = [];
  // Each call gives the next part of the folder, and the last gives none.
  for (;;) {
    const part = await new Promise((done, failed) => reader.readEntries(done, failed));
    if (part.length === 0) return (await Promise.all(children.map(filesUnder))).flat();
    children.push(...part);
  }
}

/** A file's bytes, exactly. @param {Picked} picked */
export async function bytesOf({ path, file }) {
  const refusal = (/** @type {string} */ cause) => ({
    code: "bad_file",
    message: `the file ${path} ${cause}`,
  });
  if (file.size > MAX_BYTES) throw refusal(`is over the limit of ${MAX_BYTES >> 20} MiB`);
  const buffer = file
    .arrayBuffer()
    .catch(() => Promise.reject(refusal("cannot be read; choose it again")));
  return new Uint8Array(await buffer);
}

/** A text file as UTF-8. Unlike `Blob.text()`, a FileReader honours a byte-order mark. */
async function asUtf8(/** @type {File} */ file) {
  const reader = new FileReader();
  reader.readAsText(file);
  await new Promise((done) => reader.addEventListener("loadend", done));
  return new TextEncoder().encode(String(reader.result));
}

/**
 * @param {Picked} picked
 * @returns {Promise<Upload>}
 */
export async function readUpload(picked) {
  const [bytes, reader] = [await bytesOf(picked), await core()];
  const isGzip = bytes[0] === 0x1f && bytes[1] === 0x8b;
  try {
    const [about, content] = reader.readFile(isGzip ? bytes : await asUtf8(picked.file));
    const [kind, network] = JSON.parse(about);
    return { path: picked.path, kind, network, content };
  } catch (thrown) {
    const { code, message } = asFailure(thrown);
    throw { code, message: `the file ${picked.path} ${message}` };
  }
}
