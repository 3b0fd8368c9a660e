import { percent } from "../../lib/format.js";

export const DIMENSIONS = {
  validity: "Validity",
  completeness: "Completeness",
  consistency: "Consistency",
  uniformity: "Uniformity",
  duplicates: "Uniqueness",
  accuracy: "Accuracy",
};

/** Each measure's name, and what it counts. */
export const MEASURES = new Map([
  ["violations", ["Fails a shape", "Records that fail a SHACL shape."]],
  ["merged-violations", ["Fails a shape once merged", "Merged entities that fail a SHACL shape."]],
  ["quarantined", ["Quarantined", "Records that are kept out of the view until they are mended."]],
  ["ill-formed", ["Ill-formed value", "Literals that their datatype does not allow."]],
  ["rejected", ["Rejected", "Rows and cells that the mapping could not convert."]],
  ["missing", ["Missing value", "Records without a property that their source maps for their class."]],
  ["conflicts", ["Conflict", "Entities where another source has the property, but none of this source's values."]],
  ["datatypes", ["Unusual datatype", "Values whose datatype is not the commonest in all sources."]],
  ["formats", ["Unusual format", "Texts whose pattern is not the commonest in all sources. 9 is a digit, and a is words."]],
  ["units", ["Unusual unit", "Quantities whose unit is not the commonest in all sources."]],
  ["duplicates", ["Duplicate in the source", "Records beyond the source's first in an entity."]],
  ["inaccurate", ["Differs from the reference", "Entities where the reference has the property, but none of this source's values."]],
]);

export const measureName = (measure) => MEASURES.get(measure)?.[0] ?? measure;

/** No source can have this name. */
export const MERGED = "(merged)";

/** The share without a fault, by the worst measure, as `federate quality` scores. Undefined for no figures. */
export function share(figures) {
  const sum = (own, field) => own.reduce((total, figure) => total + figure[field], 0);
  const shares = [...Map.groupBy(figures, (figure) => figure.measure).values()].map(
    (own) => 1 - sum(own, "faulty") / sum(own, "total"),
  );
  return shares.length ? Math.min(...shares) : undefined;
}

/** Rounded down, so that only what has no fault shows 100%. */
export const scoreText = (value) => percent(Math.floor(value * 1000 + 1e-9) / 1000, 1);
export const scoreTone = (value) => (value >= 0.95 ? "good" : value >= 0.75 ? "warn" : "bad");
