// Data never becomes an address of its own: an IRI links only to its entity's page.
import { html } from "../vendor/preact.js";
import { ago, dateTime } from "../lib/format.js";
import { brief, labelOf, shorten, sourceColour } from "../lib/model.js";
import { entityHref } from "../lib/routes.js";

const MOST_TAGS = 5;

export const SourceTag = ({ source }) =>
  html`<span class="source-tag" style=${{ "--source": sourceColour(source) }}>${source ?? "no source"}</span>`;

export function SourceTags({ sources }) {
  const rest = sources.length > MOST_TAGS + 1 ? sources.slice(MOST_TAGS) : [];
  return html`<span class="row tight">
    ${sources.slice(0, sources.length - rest.length).map((source) => html`<${SourceTag} source=${source} />`)}
    ${rest.length > 0 && html`<span class="muted small" title=${rest.join(", ")}>and ${rest.length} more</span>`}
  </span>`;
}

/** `tone` is "accent", "good", "warn" or "bad". */
export const Badge = ({ tone = "", title, children }) =>
  html`<span class="badge ${tone}" title=${title}>${children}</span>`;

export const EntityLink = ({ iri, label }) =>
  html`<a href=${entityHref(iri)} title=${iri}><bdi>${label || brief(iri)}</bdi></a>`;

/** A class or a property. */
export const TermName = ({ iri }) => html`<span title=${shorten(iri)}>${labelOf(iri)}</span>`;

/** A `{source, iri, record}`. */
export const RecordName = ({ record, linked = true }) =>
  html`<span class="record-name">
    <${SourceTag} source=${record.source} />${" "}
    ${linked
      ? html`<${EntityLink} iri=${record.record} label=${brief(record.iri)} />`
      : html`<bdi title=${record.iri}>${brief(record.iri)}</bdi>`}
  </span>`;

export const Time = ({ time }) => html`<time datetime=${time} title=${dateTime(time)}>${ago(time)}</time>`;
