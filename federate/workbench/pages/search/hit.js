import { html } from "../../vendor/preact.js";
import { Badge, SourceTags, TermName } from "../../components/terms.js";
import { count } from "../../lib/format.js";
import { brief } from "../../lib/model.js";
import { entityHref } from "../../lib/routes.js";

const WORD = /([\p{L}\p{M}\p{N}]+)/u;
const MOST_TAGS = 5;

const folded = (text) => text.normalize("NFD").replace(/\p{M}/gu, "").toLowerCase();

/** Marks the start of each word that begins with a word of the search. */
function Marked({ text, q }) {
  const wanted = folded(q)
    .split(WORD)
    .filter((_, at) => at % 2);
  const parts = text.split(WORD).map((part) => {
    const length = Math.max(0, ...wanted.filter((word) => folded(part).startsWith(word)).map((word) => word.length));
    if (!length) return part;
    let end = 1;
    while (end < part.length && folded(part.slice(0, end + 1)).length <= length) end++;
    return html`<mark>${part.slice(0, end)}</mark>${part.slice(end)}`;
  });
  return html`<bdi>${parts}</bdi>`;
}

export const Hit = ({ hit, q }) =>
  html`<li>
    <a class="hit" href=${entityHref(hit.iri)}>
      <span class="hit-text">
        <span class="row">
          <strong class=${hit.label ? "" : "unnamed"}><${Marked} text=${hit.label || brief(hit.iri)} q=${q} /></strong>
          ${hit.types.slice(0, MOST_TAGS).map((iri) => html`<${Badge}><${TermName} iri=${iri} /><//>`)}
        </span>
        <span class="hit-details small">
          ${hit.details.map(
            ({ property, value }) =>
              html`<span><span class="muted"><${TermName} iri=${property} /></span> <${Marked} text=${value} q=${q} /></span>`,
          )}
        </span>
      </span>
      <span class="hit-sources">
        <${SourceTags} sources=${hit.sources.slice(0, MOST_TAGS)} />
        <span class="muted small">
          ${count(hit.records, "record")}${hit.sources.length > MOST_TAGS && ` in ${hit.sources.length} sources`}
        </span>
      </span>
    </a>
  </li>`;
