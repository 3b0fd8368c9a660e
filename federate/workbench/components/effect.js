import { html } from "../vendor/preact.js";
import { count, number } from "../lib/format.js";
import { brief } from "../lib/model.js";
import { Notice } from "./states.js";
import { RecordName, TermName } from "./terms.js";
import { Few } from "./values.js";

const Groups = ({ title, groups }) =>
  html`<section class="stack tight" aria-label=${title}>
    <h3>${title} <span class="muted small">${count(groups.length, "entity", "entities")}</span></h3>
    ${groups.map(
      (group) => html`<div class="group">
        <div class="muted small">${brief(group.iri)} · ${count(group.size, "record")}</div>
        <${Few} items=${group.records}>${(record) => html`<${RecordName} record=${record} linked=${false} />`}<//>
      </div>`,
    )}
  </section>`;

/** What a decision does to the entities. */
export function Effect({ effect }) {
  if (!effect.changes.length) {
    return html`<${Notice}>No entity changes now. The verdict is kept, and later builds follow it.<//>`;
  }
  return html`<div class="effect">
      <${Groups} title="Before" groups=${effect.before} />
      <${Groups} title="After" groups=${effect.after} />
    </div>
    ${effect.references_total > 0 &&
    html`<${Notice} tone="warn">
      Sources with no record of their own refer to the IRI that is split (${number(effect.references_total)}):
      <${Few} items=${effect.references} most=${3}>
        ${(reference) =>
          html`<${RecordName} record=${reference.subject} linked=${false} />,${" "}
            <${TermName} iri=${reference.property} /> will mean ${brief(reference.entity)}`}
      <//>
    <//>`}`;
}
