// Reads what `api/entity` gives.
import { brief, RDF_TYPE } from "./model.js";

export const nameOf = (entity) => entity.label || brief(entity.iri);

export const textOf = (value) => (value.kind === "literal" ? value.value : value.label || brief(value.value));

export const termKey = (value) => JSON.stringify([value.value, value.kind, value.datatype, value.language]);

// People read a name first, and then how to reach its bearer.
const LEADING = [/(^|[/#])(pref)?(label|name|title|headline)$/i, /(given|first)_?name$/i, /name$/i, /birth/i, /mail/i, /phone/i];
const rank = (property) => [...LEADING, /^/].findIndex((pattern) => pattern.test(property));
const natural = new Intl.Collator("en", { numeric: true });

/** The properties of some values, in reading order and without the class. */
export const propertiesOf = (values) =>
  [...new Set(values.map((value) => value.property))]
    .filter((property) => property !== RDF_TYPE)
    .sort((a, b) => rank(a) - rank(b) || natural.compare(a, b));

export const byProperty = (values) => Map.groupBy(values, (value) => value.property);

export const valuesOfRecord = (entity, record) => entity.values.filter((value) => value.records.includes(record));
