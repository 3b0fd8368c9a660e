import { html } from "../../vendor/preact.js";
import { Card } from "../../components/layout.js";
import { Empty } from "../../components/states.js";
import { SourceTags, TermName } from "../../components/terms.js";
import { count, number } from "../../lib/format.js";
import { href } from "../../lib/routes.js";
import { Measured, ReportAge, useLatestReport } from "../quality/latest.js";
import { DIMENSIONS, scoreText, scoreTone, share } from "../quality/measures.js";
import { sizeText } from "../search/filters.js";
import { Bars } from "./bars.js";

export function Sizes({ sizes }) {
  const bars = sizes.map(({ entities, ...range }) => ({
    label: sizeText(range),
    value: entities,
    href: href("search", range),
  }));
  return html`<${Card} title="Entity sizes" lead="Entities, by the number of their records.">
    ${bars.length
      ? html`<${Bars} bars=${bars} atFirst=${bars.length} />`
      : html`<${Empty} title="No entities yet">The sources gave no records.<//>`}
  <//>`;
}

export function Duplicates({ classes, total }) {
  const bars = classes
    .toSorted((a, b) => b.duplicates - a.duplicates)
    .map((one) => ({
      label: html`<${TermName} iri=${one.iri} />`,
      note: `${count(one.records, "record")} make ${count(one.entities, "entity", "entities")}`,
      value: one.duplicates,
      href: href("search", { type: one.iri, min_records: one.duplicates ? 2 : null }),
    }));
  const limit = total > classes.length ? ` These are the ${classes.length} largest of ${number(total)} classes.` : "";
  return html`<${Card} title="Duplicates by class" lead="Records beyond the first of each entity.${limit}">
    ${bars.length
      ? html`<${Bars} bars=${bars} />`
      : html`<${Empty} title="No classes">A mapping gives one with <code>?person a schema:Person</code>.<//>`}
  <//>`;
}

export function Overlaps({ overlaps }) {
  const bars = overlaps.map(({ sources, entities }) => ({
    label: html`<${SourceTags} sources=${sources} />`,
    value: entities,
    href: href("search", { source: sources }),
  }));
  return html`<${Card} title="Shared entities" lead="Entities with a record in both of two sources.">
    ${bars.length
      ? html`<${Bars} bars=${bars} />`
      : html`<${Empty} title="Nothing is shared">No entity has records in two sources.<//>`}
  <//>`;
}

function qualityBars(figures) {
  return Object.entries(DIMENSIONS).flatMap(([dimension, label]) => {
    const value = share(figures.filter((figure) => figure.dimension === dimension));
    if (value === undefined) return [];
    return { label, value, text: scoreText(value), tone: scoreTone(value), href: href("quality", { dimension }) };
  });
}

export function Quality() {
  const latest = useLatestReport();
  return html`<${Card} title="Data quality" lead=${html`The share without a fault. <${ReportAge} latest=${latest} />`}>
    <${Measured} latest=${latest}>${({ report }) => html`<${Bars} bars=${qualityBars(report.figures)} most=${1} />`}<//>
  <//>`;
}
