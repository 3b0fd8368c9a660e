// The same entity for a program, and the request that gives it.
import { html } from "../../vendor/preact.js";
import { Card, Scrolling } from "../../components/layout.js";
import { Empty, Loaded } from "../../components/states.js";
import { request } from "../../lib/api.js";
import { useLoad } from "../../lib/hooks.js";
import { entityHref, href, queryString } from "../../lib/routes.js";

const FORMATS = { json: "JSON", turtle: "Turtle", sparql: "SPARQL" };
const MOST_CHARACTERS = 300_000;

// An entity's IRI is valid, so it has nothing that could end the brackets.
const selectQuery = (iri) => `# What each source says about it, and what refers to it.
SELECT ?source ?subject ?property ?value {
  GRAPH ?source {
    { <${iri}> ?property ?value }
    UNION
    { ?subject ?property <${iri}> }
  }
}`;

async function load(entity, format, signal) {
  if (format === "sparql") return { text: selectQuery(entity.iri) };
  if (format === "json") {
    return { text: JSON.stringify(entity, null, 2), address: `api/entity${queryString({ iri: entity.iri })}` };
  }
  const address = `sparql${queryString({ query: `DESCRIBE <${entity.iri}>` })}`;
  return { text: await (await request(address, { headers: { Accept: "text/turtle" }, signal })).text(), address };
}

export function Data({ entity, params }) {
  const format = Object.hasOwn(FORMATS, params.format) ? params.format : "json";
  const isNamed = format === "json" || !entity.iri.startsWith("_:");
  const state = useLoad(isNamed ? `${format} ${JSON.stringify(entity)}` : null, (signal) => load(entity, format, signal));
  return html`<${Card}>
    <div class="stack">
      <div class="row spread">
        <nav class="row tight" aria-label="Formats">
          ${Object.entries(FORMATS).map(
            ([name, label]) => html`<a
              class="button compact ${name === format ? "primary" : ""}"
              aria-current=${name === format ? "true" : null}
              href=${entityHref(params.iri, { view: "data", format: name })}
              >${label}</a
            >`,
          )}
        </nav>
        ${isNamed &&
        format === "sparql" &&
        html`<a class="button compact" href=${href("sparql", { query: selectQuery(entity.iri) })}>Run in the editor</a>`}
      </div>
      ${isNamed
        ? html`<${Loaded} state=${state}>
            ${({ text, address }) => html`
              ${address && html`<code class="muted entity-iri">GET ${new URL(address, location.href).href}</code>`}
              <${Scrolling} label=${FORMATS[format]}>
                <pre class="listing">${text.slice(0, MOST_CHARACTERS)}${text.length > MOST_CHARACTERS && "\n…"}</pre>
              <//>
            `}
          <//>`
        : html`<${Empty} title="A query cannot name a blank node">Start from something that refers to it.<//>`}
    </div>
  <//>`;
}
