import { html, useMemo, useState } from "../../vendor/preact.js";
import { Card, Pager, Scrolling } from "../../components/layout.js";
import { Empty, Notice } from "../../components/states.js";
import { EntityLink } from "../../components/terms.js";
import { count, number } from "../../lib/format.js";
import { model, shorten } from "../../lib/model.js";
import { Downloads } from "./downloads.js";

const PAGE = 100;
const LONGEST_TEXT = 400;
const NUMERIC = /^http:\/\/www\.w3\.org\/2001\/XMLSchema#(decimal|double|float|\w*(integer|int|long|short|byte))$/i;

const duration = (seconds) => (seconds < 1 ? `${Math.ceil(seconds * 1000)} ms` : `${seconds.toFixed(1)} s`);

function Literal({ term }) {
  const [isOpen, setOpen] = useState(false);
  const isClipped = !isOpen && term.value.length > LONGEST_TEXT;
  return html`<bdi class="literal" title=${term.datatype && shorten(term.datatype)}>
      ${isClipped ? `${term.value.slice(0, LONGEST_TEXT)}… ` : term.value}
    </bdi>
    ${isClipped && html`<button class="link" onClick=${() => setOpen(true)}>Show all</button>`}
    ${term["xml:lang"] && html`<span class="muted small"> @${term["xml:lang"]}</span>`}`;
}

function Term({ term, vocabulary }) {
  if (term.type === "literal") return html`<${Literal} term=${term} />`;
  if (term.type === "bnode") return html`<span class="mono muted">_:${term.value}</span>`;
  return vocabulary.has(term.value)
    ? html`<span class="mono" title=${term.value}>${shorten(term.value)}</span>`
    : html`<${EntityLink} iri=${term.value} />`;
}

function Table({ answer: { variables, rows, isGraph }, offset }) {
  const vocabulary = useMemo(() => {
    const known = [...model.classes, ...model.properties, ...model.graphs].map((term) => term.iri);
    return new Set([...known, ...(isGraph ? rows.map(([, predicate]) => predicate.value) : [])]);
  }, [rows]);
  const shown = rows.slice(offset, offset + PAGE);
  const kinds = variables.map((_, at) => {
    const terms = shown.map((row) => row[at]).filter(Boolean);
    return terms.length && terms.every((term) => NUMERIC.test(term.datatype)) ? "number" : null;
  });
  return html`<${Scrolling} key=${offset} label="Results">
    <table>
      <thead>
        <tr>${variables.map((name, at) => html`<th scope="col" class=${kinds[at]}>${name}</th>`)}</tr>
      </thead>
      <tbody>
        ${shown.map(
          (row) =>
            html`<tr>
              ${row.map(
                (term, at) =>
                  html`<td class=${kinds[at]}>${term && html`<${Term} term=${term} vocabulary=${vocabulary} />`}</td>`,
              )}
            </tr>`,
        )}
      </tbody>
    </table>
  <//>`;
}

function Body({ answer, offset, onPage }) {
  const { rows, isCut } = answer;
  if (!rows) return html`<p class="verdict">${answer.boolean ? "Yes" : "No"}</p>`;
  if (!rows.length) {
    return isCut
      ? html`<${Empty} title="The first row is too large to show">Download the answer instead.<//>`
      : html`<${Empty} title="Nothing matches">Try fewer patterns, or make some of them OPTIONAL.<//>`;
  }
  const start = offset > 0 && offset < rows.length ? offset : 0;
  return html`<${Table} answer=${answer} offset=${start} />
    <${Pager} total=${rows.length} limit=${PAGE} offset=${start} onChange=${onPage} />`;
}

export function summaryOf({ rows, isGraph, isCut, seconds }) {
  const size = rows ? count(rows.length, isGraph ? "triple" : "row") : "Answered";
  return `${isCut ? "The first " : ""}${size} in ${duration(seconds)}`;
}

export function Results({ query, answer, offset, onPage }) {
  const downloads = !answer.missing && html`<${Downloads} query=${query} isGraph=${answer.isGraph} />`;
  return html`${answer.missing &&
    html`<${Notice} tone="warn">This answer is partial. It lacks what these would give: ${answer.missing}.<//>`}
    ${answer.isCut &&
    html`<${Notice}>
      The answer goes on past these ${number(answer.rows.length)}. A download holds all of it.
    <//>`}
    <${Card} title="Results" actions=${downloads} flush>
      <${Body} answer=${answer} offset=${offset} onPage=${onPage} />
    <//>`;
}
