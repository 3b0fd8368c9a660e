// The federation's vocabulary, which is loaded before any page shows.
import { get } from "./api.js";

export const RDF_TYPE = "http://www.w3.org/1999/02/22-rdf-syntax-ns#type";
const COLOURS = 8;
const FRESH_FOR = 30_000;

/** What `api/model` gave. */
export const model = { base: "", prefixes: {}, classes: [], properties: [], graphs: [] };
let labels = new Map();
let loadedAt = 0;

export async function loadModel() {
  Object.assign(model, await get("api/model"));
  labels = new Map([...distinctLabels(model.classes), ...distinctLabels(model.properties)]);
  loadedAt = Date.now();
}

/** A build may have brought new sources and terms since the tab was opened. */
export const refreshModel = async () => Date.now() - loadedAt > FRESH_FOR && loadModel();

/** Terms that would read alike, such as foaf:name and schema:name, go by their prefixed names. */
function distinctLabels(terms) {
  const byWords = Map.groupBy(terms, (term) => inWords(term.iri, term.label));
  return [...byWords].flatMap(([words, alike]) => alike.map(({ iri }) => [iri, alike.length > 1 ? shorten(iri) : words]));
}

export const sourceNames = () => model.graphs.map((graph) => graph.source).filter(Boolean);

/** A CSS colour, which is the same on every page. */
export function sourceColour(source) {
  const position = sourceNames().indexOf(source);
  return position < 0 ? "var(--faint)" : `var(--source-${position % COLOURS})`;
}

/** A prefixed name, or else the IRI. */
export function shorten(iri) {
  const [prefix, namespace] =
    Object.entries(model.prefixes)
      .filter(([, namespace]) => iri.startsWith(namespace) && iri !== namespace)
      .sort(([, a], [, b]) => b.length - a.length)[0] ?? [];
  return namespace ? `${prefix}:${iri.slice(namespace.length)}` : iri;
}

/** As `shorten`, but also without the base and the tail of a hash. It is for reading, and no name to send. */
export function brief(iri) {
  const short = shorten(iri);
  const relative = (short.startsWith(model.base) && short.slice(model.base.length)) || short;
  return relative.replace(/([0-9a-f]{10})[0-9a-f]{22,}/g, "$1…");
}

/** A class or a property in words: its label, or "Given name" for schema:givenName. */
export const labelOf = (iri) => labels.get(iri) ?? inWords(iri);

function inWords(iri, label) {
  const last = iri.match(/[^/#:]+(?=[/#:]*$)/)?.[0] ?? iri;
  const words =
    label ?? last.replace(/(?<=\p{Ll})\p{Lu}(?=\p{Ll})/gu, (initial) => ` ${initial.toLowerCase()}`).replaceAll("_", " ");
  return words.charAt(0).toUpperCase() + words.slice(1);
}

/** The `{source, iri, record}` of a record's name. Any other IRI has no source. */
export function recordOf(name) {
  const namespace = `${model.base}record/`;
  const [, source, iri] = (name.startsWith(namespace) && name.slice(namespace.length).match(/^([^/]+)\/(.+)$/s)) || [];
  try {
    return { source: source ?? null, iri: source ? decodeURIComponent(iri) : name, record: name };
  } catch {
    return { source: null, iri: name, record: name };
  }
}
