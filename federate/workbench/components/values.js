import { diffChars } from "../vendor/diff.js";
import { html, useState } from "../vendor/preact.js";
import { textOf } from "../lib/entity.js";
import { number } from "../lib/format.js";
import { shorten } from "../lib/model.js";
import { EntityLink } from "./terms.js";

const MOST_EDITS = 40;
const MOST_COMPARED = 10;
const LONG_TEXT = 400;
const MORE = 200;
// Marks on letter case and accents would hide the real differences.
const letters = new Intl.Collator("en", { sensitivity: "base" });
const comparator = (a, b) => a === b || letters.compare(a, b) === 0;

/** `text`, with the characters marked that the most similar of `others` lacks. */
export function Difference({ text, others }) {
  if (!others.length || others.includes(text)) return text;
  const shared = (parts) => parts.reduce((sum, part) => sum + (part.added || part.removed ? 0 : part.value.length), 0);
  const [closest] = others
    .slice(0, MOST_COMPARED)
    .map((other) => ({ other, parts: diffChars(other, text, { maxEditLength: MOST_EDITS, comparator }) }))
    .filter(({ other, parts }) => parts && shared(parts) >= 0.6 * Math.max(text.length, other.length))
    .sort((a, b) => shared(b.parts) - shared(a.parts));
  // Between unrelated texts, marks on single letters are noise.
  if (!closest) return html`<mark>${text}</mark>`;
  const onlyLacks = !closest.parts.some((part) => part.added);
  return closest.parts.map(({ value, added, removed }) => {
    if (removed) return onlyLacks && html`<span class="gap" title="Without “${value}”"></span>`;
    return added ? html`<mark>${value}</mark>` : value;
  });
}

/** A value of an entity. It is marked where it differs from the values in `against`. */
export function ValueText({ value, against = [] }) {
  const [isWhole, showWhole] = useState(false);
  if (value.kind !== "literal") {
    const link = html`<${EntityLink} iri=${value.value} label=${value.label} />`;
    return against.length && against.every((other) => other.value !== value.value) ? html`<mark>${link}</mark>` : link;
  }
  const cut = (text) => (isWhole ? text : [...text.slice(0, 2 * LONG_TEXT)].slice(0, LONG_TEXT).join(""));
  const text = cut(value.value);
  return html`<bdi class="value" title=${value.datatype && shorten(value.datatype)}>
      <${Difference} text=${text} others=${against.map((other) => cut(textOf(other)))} />
    </bdi>
    ${value.language && html` <span class="muted small">@${value.language}</span>`}
    ${text !== value.value && html`… <button type="button" class="link" onClick=${() => showWhole(true)}>Show all</button>`}`;
}

/** A list of the first few items, with a button for more. Its child shows one item. */
export function Few({ items, most = 6, children }) {
  const [wanted, show] = useState(most);
  const shown = items.length <= wanted + 1 ? items : items.slice(0, wanted);
  const rest = items.length - wanted;
  const label = rest > MORE + 1 ? `Show ${MORE} more of ${number(rest)}` : `Show ${number(rest)} more`;
  return html`<ul class="plain-list few">
    ${shown.map((item) => html`<li>${children(item)}</li>`)}
    ${shown !== items && html`<li><button type="button" class="link" onClick=${() => show(wanted + MORE)}>${label}</button></li>`}
  </ul>`;
}
