// Every decision from a page goes through a preview, and can be undone.
import { html, useState } from "../vendor/preact.js";
import { send } from "../lib/api.js";
import { useAction, useLoad } from "../lib/hooks.js";
import { useSession } from "../lib/session.js";
import { Dialog } from "./dialog.js";
import { Effect } from "./effect.js";
import { Icon } from "./icon.js";
import { Loading, NeedsRole, Notice } from "./states.js";
import { toast } from "./toast.js";
import { DecisionLine, Refusal } from "./verdicts.js";

export const undo = (id) => send("DELETE", `api/decisions/${id}`);

const NoteField = ({ label }) =>
  html`<label class="field">${label}<input name="note" maxlength="10000" autocomplete="off" /></label>`;

/** A form with one action, which gets the note if `noteLabel` asks for one. */
export function ConfirmForm({ verb, noteLabel, disabled, onConfirm, onClose, children }) {
  const action = useAction(async (note) => {
    await onConfirm(note);
    onClose();
  });
  const submit = (event) => {
    event.preventDefault();
    action.run(new FormData(event.target).get("note"));
  };
  return html`<form class="stack" onSubmit=${submit}>
    ${children} ${noteLabel && html`<${NoteField} label=${noteLabel} />`}
    <${Refusal} error=${action.error} />
    <footer>
      <button type="button" onClick=${onClose}>Cancel</button>
      <button class="primary" disabled=${disabled || action.busy}>${verb}</button>
    </footer>
  </form>`;
}

/** Shows what a request would do, and then sends it. `done` is the message after that. */
export function DecisionForm({ method = "POST", path, body, verb, done, onClose }) {
  const preview = useLoad(JSON.stringify([path, body]), () => send(method, path, body, { preview: true }));
  const confirm = async (note) => {
    const decided = await send(method, path, body && { ...body, note });
    const undoing = { label: "Undo", run: () => undo(decided.id).then(() => toast("Undone.")) };
    toast(done, decided.undone_at ? undefined : undoing);
  };
  const noteLabel = body && "Note (optional)";
  return html`<${ConfirmForm} ...${{ verb, noteLabel, onClose }} disabled=${!preview.data} onConfirm=${confirm}>
    ${preview.loading && html`<${Loading} label="Working out the effect…" />`}
    <${Refusal} error=${preview.error} />
    ${preview.data?.verdict === "same" &&
    !preview.data.undone_at &&
    preview.data.effect.after.length > 1 &&
    html`<${Notice} tone="warn">
      The records would not all end in one entity, since a decision, an exception or a unique source keeps some apart.
    <//>`}
    ${preview.data && preview.data.verdict !== "pin" && html`<${Effect} effect=${preview.data.effect} />`}
  <//>`;
}

/** For those who may not decide. */
export function ProposalForm({ pair, onClose }) {
  const session = useSession();
  if (!session.may("reader")) return html`<${NeedsRole} role="reader" to="propose or decide" />`;
  const propose = async (note) => {
    await send("POST", "api/proposals", { ...pair, note });
    toast("Proposed. A steward will accept or reject it.");
  };
  const verb = pair.verdict === "same" ? "Propose that they are the same" : "Propose that they differ";
  return html`<${ConfirmForm} verb=${verb} noteLabel="Why? (optional)" onConfirm=${propose} onClose=${onClose} />`;
}

/** A line of the log, which a steward can undo. */
export function LoggedDecision({ decision }) {
  const session = useSession();
  const [isAsking, ask] = useState(false);
  const close = () => ask(false);
  return html`<${DecisionLine} decision=${decision}>
    ${session.may("steward") &&
    decision.state !== "undone" &&
    html`<button class="compact" aria-label="Undo decision ${decision.id}" onClick=${() => ask(true)}>
      <${Icon} name="undo" />Undo
    </button>`}
    ${isAsking &&
    html`<${Dialog} title="Undo decision ${decision.id}" onClose=${close}>
      <${DecisionForm} method="DELETE" path="api/decisions/${decision.id}" verb="Undo" done="Undone." onClose=${close} />
    <//>`}
  <//>`;
}
