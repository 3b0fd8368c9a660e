import { html } from "../../vendor/preact.js";
import { Card } from "../../components/layout.js";
import { Failure } from "../../components/states.js";
import { useApi } from "../../lib/hooks.js";
import { labelOf, model } from "../../lib/model.js";
import { written } from "./names.js";

const counting = (variable, pattern) =>
  `SELECT ?${variable} (COUNT(*) AS ?count) WHERE {\n  ${pattern}\n}\nGROUP BY ?${variable}\nORDER BY DESC(?count)`;

const sample = (pattern) => `SELECT * WHERE {\n  ${pattern}\n}\nLIMIT 100`;

/** Queries that answer on any federation. */
function starters() {
  const [commonest] = model.classes;
  const [label, member] = commonest ? [labelOf(commonest.iri), `?thing a ${written(commonest.iri)}`] : [];
  return [
    commonest && ["Things in each class", counting("class", "?thing a ?class .")],
    commonest && [`${label}: properties in use`, counting("property", `${member} ; ?property ?value .`)],
    ["Entities with the most aliases", `${counting("entity", "?entity owl:sameAs ?alias .")}\nLIMIT 100`],
    ["Statements from each source", counting("source", "GRAPH ?source { ?thing ?property ?value }")],
    ["Some statements", sample("?thing ?property ?value .")],
  ]
    .filter(Boolean)
    .map(([title, query]) => ({ title, query }));
}

export function Examples({ onChoose }) {
  const own = useApi("api/queries");
  const list = (examples) =>
    html`<ul class="plain-list">
      ${examples.map(({ title, query }) => html`<li><button onClick=${() => onChoose(query)}>${title}</button></li>`)}
    </ul>`;
  return html`<${Card} title="Examples" flush>
    <div class="example-list">
      <${Failure} error=${own.error} onRetry=${own.reload} />
      ${own.data?.items.length > 0 && html`${list(own.data.items)}<h3>From the model</h3>`}
      ${(own.data || own.error) && list(starters())}
      ${own.data?.items.length === 0 &&
      html`<p class="muted small">Add your own as <code>queries/NAME.rq</code> in the federation's folder.</p>`}
    </div>
  <//>`;
}
