// A failure: its heading, its cause, and what the user can do about it.
/** @import { Failure } from "./types.d.ts" */
import { element, linkButton, NETWORKS } from "./dom.js";

const NO_VERDICT = "This says nothing about the trade or its solver.";
const UNREADABLE = "This file cannot be read";

/** By a failure's code: a heading, and what only the page can advise. @type {Record<string, string[]>} */
const EXPLAINED = {
  node_unreachable: ["No node could be reached", NO_VERDICT],
  api_unreachable: ["CoW's API could not be reached", NO_VERDICT],
  unavailable: ["A service could not be reached", NO_VERDICT],
  unknown_transaction: ["Nothing was found"],
  unknown_order: ["Nothing was found"],
  not_found: ["Nothing was found"],
  other_network: ["That is on another network"],
  network_conflict: ["That is on another network"],
  wrong_chain: ["The node serves another network"],
  bad_subject: ["That is no trade or wallet"],
  ens_name: ["That is an ENS name"],
  altered_bundle: ["This bundle does not verify"],
  altered_evidence: ["This evidence does not verify"],
  bad_bundle: [UNREADABLE, "On this page, the Bundle button of a certificate saves one."],
  bad_file: [UNREADABLE],
  bad_body: [UNREADABLE],
  bad_record: [UNREADABLE],
  newer_bundle: [UNREADABLE],
  bundle_of_other_version: [UNREADABLE],
};

/** @param {Failure} failure */
function explained({ code, network, file_url }) {
  if (file_url) {
    return [
      "The auction's body could not be fetched",
      "Save it from this address, and drop the file here.",
    ];
  }
  if (code === "node_unreachable" && network) {
    return [`No node of ${NETWORKS.get(network)} could be reached`, NO_VERDICT];
  }
  return EXPLAINED[code] ?? ["This could not be checked"];
}

/** @param {Failure} failure */
export const sentence = ({ message }) => `${message.charAt(0).toUpperCase()}${message.slice(1)}.`;

/**
 * @param {Failure} failure
 * @param {HTMLElement[]} remedies Buttons to offer, unless the failure has an offer of its own.
 */
export function failureCard(failure, remedies) {
  const [title, advice] = explained(failure);
  const { code, file_url: url, offer } = failure;
  return element(
    "div",
    { class: "card failure", role: "alert", "data-error": code },
    element("h1", {}, title),
    element("p", {}, sentence(failure)),
    advice && element("p", { class: "soft" }, advice),
    url && element("p", {}, element("a", { href: url, rel: "noreferrer", target: "_blank" }, url)),
    element("div", { class: "actions" }, ...(offer ? [linkButton(offer)] : remedies)),
  );
}
