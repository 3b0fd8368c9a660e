import { html, useState } from "../../vendor/preact.js";
import { DecisionForm, ProposalForm } from "../../components/deciding.js";
import { Dialog } from "../../components/dialog.js";
import { Icon } from "../../components/icon.js";
import { RecordName } from "../../components/terms.js";
import { brief } from "../../lib/model.js";
import { useSession } from "../../lib/session.js";

const MOST_CHOICES = 1000;
const describe = (record) => `${brief(record.iri)} in ${record.source}`;

export const SplitButton = ({ entity, record, onSplit }) =>
  entity.records.length > 1 &&
  html`<button class="compact" aria-label="Split off ${describe(record)}" onClick=${() => onSplit(record)}>
    <${Icon} name="split" />Split off
  </button>`;

export function SplitDialog({ entity, record, onClose }) {
  const mayDecide = useSession().may("steward");
  const others = entity.records.filter((other) => other.record !== record.record).slice(0, MOST_CHOICES);
  // Nothing stands for all the others, which only a steward can choose.
  const [other, choose] = useState(mayDecide ? "" : others[0].record);
  const pair = { a: record.record, b: other, verdict: "different" };
  const request = other ? { path: "api/decisions", body: pair } : { path: "api/decisions/detach", body: { record: pair.a } };
  return html`<${Dialog} title=${mayDecide ? "Split off a record" : "Propose a split"} onClose=${onClose}>
    <div class="row">
      <${RecordName} record=${record} linked=${false} />
      <label class="row">
        is not the same as
        <select value=${other} onChange=${(event) => choose(event.target.value)}>
          ${mayDecide && html`<option value="">any of the other records</option>`}
          ${others.map((one) => html`<option value=${one.record}>${describe(one)}</option>`)}
        </select>
      </label>
    </div>
    ${mayDecide
      ? html`<${DecisionForm} ...${request} verb="Split" done="The record is split off." onClose=${onClose} />`
      : html`<${ProposalForm} pair=${pair} onClose=${onClose} />`}
  <//>`;
}
