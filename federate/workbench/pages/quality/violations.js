import { html } from "../../vendor/preact.js";
import { Card, Scrolling } from "../../components/layout.js";
import { Empty, Notice } from "../../components/states.js";
import { Badge } from "../../components/terms.js";
import { count, number } from "../../lib/format.js";
import { brief, labelOf } from "../../lib/model.js";
import { href } from "../../lib/routes.js";
import { pathText } from "./figures.js";
import { Owner } from "./scores.js";

const TONES = { Violation: "bad", Warning: "warn" };

export const constraintText = (constraint) => labelOf(constraint.replace(/ConstraintComponent$/, ""));

function Row({ tally: { merged, sources, ...rule } }) {
  const places = [[null, merged], ...Object.entries(sources)].filter(([, results]) => results);
  const severity = labelOf(rule.severity);
  return html`<tr>
    <td><${Badge} tone=${TONES[severity]}>${severity}<//></td>
    <td>${brief(rule.shape)}</td>
    <td>${rule.path ? pathText(rule.path) : html`<span class="muted">The node itself</span>`}</td>
    <td>${constraintText(rule.constraint)}</td>
    <td>
      ${places.map(
        ([source, results]) =>
          html`<div class="place">
            <a href=${href("quality", { ...rule, source })}>${count(results, "result")}</a> in <${Owner} source=${source} />
          </div>`,
      )}
    </td>
  </tr>`;
}

function Tallies({ validation: { shapes, summary } }) {
  if (!shapes)
    return html`<${Empty} title="There are no shapes">
      Put SHACL shapes in <code>ontologies/</code> to check each record and each merged entity. They need no build.
    <//>`;
  if (!summary.length) return html`<${Empty} title="Everything conforms">No record or entity fails a shape.<//>`;
  return html`<${Scrolling} label="Shape violations">
    <table class="figures">
      <thead>
        <tr>
          ${["Severity", "Shape", "Property", "Constraint", "Found"].map((name) => html`<th scope="col">${name}</th>`)}
        </tr>
      </thead>
      <tbody>
        ${summary.map((tally) => html`<${Row} tally=${tally} />`)}
      </tbody>
    </table>
  <//>`;
}

export function Violations({ validation }) {
  const { shapes, violations, total, warnings } = validation;
  const milder = total > violations ? `, and ${number(total - violations)} milder` : "";
  const lead = shapes > 0 && `${count(violations, "violation")} of ${count(shapes, "SHACL shape")}${milder}.`;
  return html`<${Card} title="Shape violations" lead=${lead} flush><${Tallies} validation=${validation} /><//>
    ${warnings.map((warning) => html`<${Notice} tone="warn">${warning}<//>`)}`;
}
