// Connects the page's forms, links and dropped files to the app. It holds no rule: the core decides
// what to fetch, judges it and renders it. Whatever the user asks for waits for the WebAssembly.
import { changeEndpoints, followAddress, isBusy, refresh, refuse, submit } from "./app.js";
import { find } from "./dom.js";
import { startEndpoints } from "./endpoints.js";
import { chosenFiles, droppedFiles } from "./files.js";
import { attached, field, tabs, typedQuery } from "./forms.js";
import { pushEntry } from "./history.js";
import { checkAuctionFile, checkResponse, openFiles } from "./uploads.js";
import { core } from "./views.js";

/** How long the page must have been quiet before it is stored for offline use. */
const QUIET_MS = 3000;

/**
 * @param {"wallets" | "auction"} tab
 * @param {string} view
 * @param {string} required The field without which the form asks nothing.
 * @param {string} message What to say then.
 */
function submitFields(tab, view, required, message) {
  const query = typedQuery(tab, view);
  if (query.getAll(required).some(Boolean)) submit((it) => it.readQuery(`?${query}`));
  else refuse({ code: "bad_options", message });
}

/** What sending each tab's form does. @type {Record<string, (button: string) => void>} */
const SUBMITTED = {
  trade() {
    const [text, network] = [field("trade", "subject").value, field("trade", "net").value];
    submit((it) => it.readPasted(text, network));
  },
  wallets: () => submitFields("wallets", "wallets", "wallet", "give at least one wallet's address"),
  auction(view) {
    if (attached.auction) checkAuctionFile(attached.auction);
    else submitFields("auction", view, "auction", "give the auction's id, or choose a file");
  },
  solver: checkResponse,
};

for (const [name, tab] of Object.entries(tabs)) {
  tab.addEventListener("submit", (event) => {
    event.preventDefault();
    SUBMITTED[name](event.submitter?.getAttribute("value") ?? name);
  });
}

find(".settings").addEventListener("click", changeEndpoints);
addEventListener("popstate", followAddress);

// Any file button.
addEventListener("change", ({ target }) => {
  if (!(target instanceof HTMLInputElement) || !target.files?.length) return;
  openFiles(chosenFiles(target.files), target.dataset.kind);
  // So that choosing the same file again is a change.
  target.value = "";
});

// Links within the page, also those that the core renders, are followed without a reload.
addEventListener("click", (click) => {
  const link = click.target instanceof Element && click.target.closest("a[href^='?']");
  const isPlain = !(click.ctrlKey || click.metaKey || click.shiftKey || click.altKey);
  if (!link || !isPlain || click.button !== 0) return;
  click.preventDefault();
  pushEntry((link.getAttribute("href") ?? "").replace(/\?$/, ""));
  followAddress();
  scrollTo(0, 0);
});

// Dragged text is left to the browser, so that a link can be dropped into the box.
const hasFiles = (/** @type {DragEvent} */ drag) => drag.dataTransfer?.types.includes("Files");
const dropHint = find(".drop");

addEventListener("dragover", (drag) => {
  if (!hasFiles(drag)) return;
  drag.preventDefault();
  dropHint.hidden = false;
});
addEventListener("dragleave", () => {
  dropHint.hidden = true;
});
addEventListener("drop", (drag) => {
  dropHint.hidden = true;
  if (!drag.dataTransfer || !hasFiles(drag)) return;
  drag.preventDefault();
  droppedFiles(drag.dataTransfer).then(openFiles, (error) =>
    refuse({ code: "bad_file", message: `the folder cannot be read (${error}); drop it again` }),
  );
});

/** Has offline.js keep every view, at a moment when no verdict waits for the network. */
function keepForOffline() {
  if (isBusy()) setTimeout(keepForOffline, QUIET_MS);
  // Without a service worker, as on plain HTTP, the page works but needs the network.
  else navigator.serviceWorker?.register("offline.js").catch(() => {});
}

startEndpoints(refresh);
// On the home page, what was typed before this script arrived stays.
if (location.search) followAddress();
core().then(
  (started) => {
    find("footer").textContent = started.footer();
    setTimeout(keepForOffline, QUIET_MS);
  },
  // The failure is shown once the user asks for something.
  () => {},
);
