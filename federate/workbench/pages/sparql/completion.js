// What may come next in a query, from the federation's model and the query itself.
import { syntaxTree } from "../../vendor/codemirror.js";
import { count } from "../../lib/format.js";
import { model } from "../../lib/model.js";
import { prefixesOf, written } from "./names.js";

const KEYWORDS = `SELECT, CONSTRUCT, DESCRIBE, ASK, WHERE, PREFIX, BASE, DISTINCT, REDUCED, FROM, FROM NAMED, OPTIONAL,
  FILTER, BIND, VALUES, UNDEF, UNION, MINUS, GRAPH, SERVICE, SILENT, EXISTS, NOT EXISTS, IN, NOT IN, AS, GROUP BY,
  HAVING, ORDER BY, ASC, DESC, LIMIT, OFFSET, SEPARATOR, a, true, false`.split(/,\s+/);
const FUNCTIONS = `ABS AVG BNODE BOUND CEIL COALESCE CONCAT CONTAINS COUNT DATATYPE DAY ENCODE_FOR_URI FLOOR
  GROUP_CONCAT HOURS IF IRI isBlank isIRI isLiteral isNumeric LANG LANGMATCHES LCASE MAX MD5 MIN MINUTES MONTH NOW RAND
  REGEX REPLACE ROUND sameTerm SAMPLE SECONDS SHA1 SHA256 SHA384 SHA512 STR STRAFTER STRBEFORE STRDT STRENDS STRLANG
  STRLEN STRSTARTS STRUUID SUBSTR SUM TIMEZONE TZ UCASE UUID YEAR`.split(/\s+/);
const VARIABLE = /[?$][\p{L}\p{N}_]+/gu;
const BEGUN = /<[a-z][^\s<>]*|[?$][\p{L}\p{N}_]*|[\p{L}:][\p{L}\p{N}_:-]*/u;

/** CodeMirror's completion source. */
export function complete(context) {
  const { state, pos, explicit } = context;
  if (/comment|string/.test(syntaxTree(state).resolveInner(pos, -1).name)) return null;
  const { from, text: begun } = context.matchBefore(BEGUN) ?? { from: pos, text: "" };
  const query = state.doc.toString();
  const [before, after] = [query.slice(0, from), query.slice(pos)];
  if (/^[?$]/.test(begun)) return { from, options: variables(`${before} ${after}`, begun[0]) };

  const prefixes = begun.startsWith("<") ? {} : prefixesOf(query);
  const expected = expectedAfter(before.slice(-100), prefixes);
  if (!(begun || explicit || expected)) return null;
  const to = begun.startsWith("<") && after.startsWith(">") ? pos + 1 : pos;
  return { from, to, options: expected ?? anything(prefixes, begun) };
}

function expectedAfter(before, prefixes) {
  if (/(^|\s)PREFIX +$/i.test(before)) return declarations();
  if (/[\s{](GRAPH|FROM|NAMED) +$/i.test(before)) return graphs(prefixes);
  if (/[\s;[](a|rdf:type) +$/.test(before)) return classes(prefixes);
  return null;
}

function variables(query, sign) {
  const names = new Set(query.match(VARIABLE)?.map((variable) => variable.slice(1)));
  return [...names].map((name) => ({ label: sign + name }));
}

const declarations = () =>
  Object.entries(model.prefixes).map(([prefix, namespace]) => ({ label: `${prefix}: <${namespace}>` }));

const graphs = (prefixes) =>
  model.graphs.map(({ iri, source }) => ({ label: written(iri, prefixes), detail: source ?? "golden values" }));

const classes = (prefixes) => terms(model.classes, prefixes, "member");

/** The model lists the commonest first, and so does the menu. */
const terms = (known, prefixes, unit) =>
  known.map((term, rank) => ({
    label: written(term.iri, prefixes),
    detail: [term.label, term.count && count(term.count, unit)].filter(Boolean).join(" · "),
    boost: 50 - (50 * rank) / known.length,
  }));

const anything = (prefixes, begun) => [
  ...KEYWORDS.map((label) => ({ label, boost: 60 })),
  ...terms(model.properties, prefixes, "value"),
  ...classes(prefixes),
  ...Object.entries(begun.includes(":") ? {} : prefixes).map(([prefix, detail]) => ({ label: `${prefix}:`, detail })),
  ...[...FUNCTIONS, ...model.functions.map((iri) => written(iri, prefixes))].map((label) => ({
    label,
    detail: "function",
  })),
];
