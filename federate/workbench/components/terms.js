// Data never becomes an address of its own: an IRI links only to its entity's page.
import { html } from "../vendor/preact.js";
import { ago, dateTime } from "../lib/format.js";
import { brief, labelOf, shorten, sourceColour } from "../lib/model.js";
import { entityHref } from "../lib/routes.js";

export const SourceTag = ({ source }) =>
  html`<span class="source-tag" style=${{ "--source": sourceColour(source) }}>${source ?? "no source"}</span>`;

export const SourceTags = ({ sources }) =>
  html`<span class="row tight">${sources.map((source) => html`<${SourceTag} source=${source} />`)}</span>`;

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
