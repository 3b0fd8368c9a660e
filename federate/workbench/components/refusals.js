// The verdicts and undos that the server did not take. They stay until they are dismissed, on every page,
// since the steward has moved on by the time that one fails, and an ended session replaces the page.
import { html, useState } from "../vendor/preact.js";
import { Notice } from "./states.js";
import { EntityLink } from "./terms.js";
import { DecisionLine } from "./verdicts.js";
import { useEvent } from "../lib/hooks.js";

const refusals = new EventTarget();

/** `verdict` is missing for an undo. */
export const refuse = (item, error, verdict) =>
  refusals.dispatchEvent(new CustomEvent("refusal", { detail: { item, error, verdict } }));

export const Names = ({ item }) =>
  item.entities.map((entity, at) => html`${at > 0 && " and "}<${EntityLink} iri=${entity.iri} label=${entity.label} />`);

export const Chain = ({ error }) => error.problem?.chain?.map((decision) => html`<${DecisionLine} decision=${decision} />`);

function Refused({ item, error, verdict }) {
  // Without an answer, the request may still have arrived.
  const outcome = error.status === 0 || error.status >= 500 ? "may not have been" : "was not";
  return html`<div>
    <p>
      Your ${verdict ? `“${verdict}”` : "undo"} for <${Names} item=${item} /> ${outcome} stored.${" "}
      ${error.status === 401 ? "Your session has ended." : error.message}
    </p>
    <${Chain} error=${error} />
  </div>`;
}

export function Refusals() {
  const [shown, show] = useState([]);
  useEvent(refusals, "refusal", ({ detail }) => show((before) => [detail, ...before]));
  if (!shown.length) return null;
  return html`<div class="refusals">
    <${Notice} tone="bad">
      <div class="stack tight">${shown.map((refusal) => html`<${Refused} ...${refusal} />`)}</div>
      <button class="link" onClick=${() => show([])}>Dismiss${shown.length > 1 && ` all ${shown.length}`}</button>
    <//>
  </div>`;
}
