// Decisions and proposals, as lines of a list.
import { html } from "../vendor/preact.js";
import { useLabel } from "../lib/labels.js";
import { recordOf } from "../lib/model.js";
import { Failure } from "./states.js";
import { Badge, RecordName, TermName, Time } from "./terms.js";
import { Few } from "./values.js";

const VERDICTS = {
  same: ["good", "Same"],
  different: ["bad", "Different"],
  unsure: ["warn", "Unsure"],
  pin: ["accent", "Pinned"],
};

export const VerdictBadge = ({ verdict }) => html`<${Badge} tone=${VERDICTS[verdict][0]}>${VERDICTS[verdict][1]}<//>`;

const Records = ({ names }) =>
  html`<div>
    <bdi class="side-name">${useLabel(names[0])}</bdi>
    <${Few} items=${names} most=${3}>${(name) => html`<${RecordName} record=${recordOf(name)} />`}<//>
  </div>`;

export const Pair = ({ a, b }) => html`<div class="pair"><${Records} names=${a} /><${Records} names=${b} /></div>`;

export const Note = ({ text }) => text && html`<p class="note"><bdi>${text}</bdi></p>`;

/** Its children are actions. */
export const DecisionLine = ({ decision, children }) =>
  html`<div class="stack tight decision">
    <div class="row spread">
      <div class="row">
        <${VerdictBadge} verdict=${decision.verdict} />
        <span class="muted small">#${decision.id} by <bdi>${decision.author}</bdi>, <${Time} time=${decision.time} /></span>
        ${decision.state === "replaced" && html`<${Badge}>replaced by a later one<//>`}
        ${decision.vanished?.length > 0 && html`<${Badge} tone="warn">names a record that is gone<//>`}
        ${decision.state === "undone" && html`<${Badge}>undone by ${decision.undone_by}<//>`}
      </div>
      ${children}
    </div>
    ${decision.verdict === "pin"
      ? html`<div class="pair">
          <${Records} names=${decision.a.slice(0, 1)} />
          <div><${TermName} iri=${decision.property} />: <bdi>${decision.value}</bdi></div>
        </div>`
      : html`<${Pair} a=${decision.a} b=${decision.b} />`}
    <${Note} text=${decision.note} />
  </div>`;

/** A write's error, with the decisions that stand in its way. */
export const Refusal = ({ error }) =>
  error &&
  html`<${Failure} error=${error} />
    ${error.problem?.chain?.map((decision) => html`<div class="group"><${DecisionLine} decision=${decision} /></div>`)}`;
