import { html } from "../../vendor/preact.js";
import { Icon } from "../../components/icon.js";
import { toast } from "../../components/toast.js";
import { request } from "../../lib/api.js";
import { queryString } from "../../lib/routes.js";
import { posting } from "./answers.js";

const SOLUTIONS = [
  ["CSV", "csv", "text/csv"],
  ["TSV", "tsv", "text/tab-separated-values"],
  ["JSON", "json", "application/sparql-results+json"],
  ["XML", "xml", "application/sparql-results+xml"],
];
const GRAPHS = [
  ["Turtle", "ttl", "text/turtle"],
  ["N-Triples", "nt", "application/n-triples"],
  ["RDF/XML", "rdf", "application/rdf+xml"],
  ["JSON-LD", "jsonld", "application/ld+json"],
];
const LONGEST_ADDRESS = 7000; // proxies commonly refuse 8 KiB

/** For a query that no address can hold. The browser gathers the answer before it saves it. */
async function savePosted(query, format, type) {
  toast("Preparing the file…");
  const href = URL.createObjectURL(await (await request("sparql", posting(query, type))).blob());
  Object.assign(document.createElement("a"), { href, download: `answer.${format}` }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
  toast("The file is ready.");
}

/** Each runs the query again, so the file holds the whole answer. */
export const Downloads = ({ query, isGraph }) =>
  html`<div class="row tight" role="group" aria-label="Download the whole answer">
    ${(isGraph ? GRAPHS : SOLUTIONS).map(([label, format, type]) => {
      const address = `api/answer${queryString({ query, format })}`;
      const content = html`<${Icon} name="download" />${label}`;
      const save = () => savePosted(query, format, type).catch((error) => toast(`No file: ${error.message}`));
      return address.length > LONGEST_ADDRESS
        ? html`<button class="compact" onClick=${save}>${content}</button>`
        : html`<a class="button compact" href=${address} download>${content}</a>`;
    })}
  </div>`;
