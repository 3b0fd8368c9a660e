import { model } from "../../lib/model.js";

const DECLARATION = /\bPREFIX\s+([^\s:]*):\s*<([^<>\s]*)>/gi;
const PLAIN_LOCAL_NAME = /^[\p{L}\d_]([\p{L}\d_.-]*[\p{L}\d_-])?$/u;

/** The federation's prefixes need no declaring, but a query's own come first. */
export const prefixesOf = (query) => ({
  ...model.prefixes,
  ...Object.fromEntries([...query.matchAll(DECLARATION)].map(([, prefix, namespace]) => [prefix, namespace])),
});

/** An IRI as a query can hold it. */
export function written(iri, prefixes = model.prefixes) {
  const fits = ([, namespace]) => iri.startsWith(namespace) && PLAIN_LOCAL_NAME.test(iri.slice(namespace.length));
  const [prefix, namespace] = Object.entries(prefixes).find(fits) ?? [];
  return namespace ? `${prefix}:${iri.slice(namespace.length)}` : `<${iri}>`;
}
