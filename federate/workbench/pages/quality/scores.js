import { html } from "../../vendor/preact.js";
import { Card, Scrolling, usePage } from "../../components/layout.js";
import { SourceTag } from "../../components/terms.js";
import { href } from "../../lib/routes.js";
import { DIMENSIONS, MERGED, scoreText, scoreTone, share } from "./measures.js";

const PER_PAGE = 20;

export const Owner = ({ source }) =>
  source && source !== MERGED ? html`<${SourceTag} source=${source} />` : html`<span class="muted small">Merged entities</span>`;

function Score({ figures, source, dimension, params }) {
  const value = share(figures.filter((figure) => figure.dimension === dimension));
  if (value === undefined) return html`<td><span class="quality-score muted" title="Nothing to measure">–</span></td>`;
  const isChosen = params.source === source && params.dimension === dimension;
  return html`<td>
    <a
      class="quality-score ${scoreTone(value)}"
      href=${href("quality", isChosen ? {} : { source, dimension })}
      aria-current=${isChosen ? "true" : null}
      aria-label="${DIMENSIONS[dimension]} of ${source}: ${scoreText(value)}"
      onClick=${() => document.querySelector(".figure-filters").scrollIntoView({ block: "nearest" })}
    >
      ${scoreText(value)}
    </a>
  </td>`;
}

export function Scores({ report: { figures, reference }, params }) {
  const dimensions = Object.keys(DIMENSIONS).filter((name) => figures.some((figure) => figure.dimension === name));
  const [owners, pager] = usePage([...Map.groupBy(figures, (figure) => figure.source ?? MERGED)], PER_PAGE);
  const accuracy = reference ? ` Accuracy is measured against ${reference}.` : "";
  return html`<${Card} title="Scores" lead="The share without a fault, by the worst measure. Choose one to see its faults.${accuracy}" flush>
    <${Scrolling} label="Scores">
      <table class="scores">
        <thead>
          <tr>
            <th scope="col">Source</th>
            ${dimensions.map((name) => html`<th scope="col">${DIMENSIONS[name]}</th>`)}
          </tr>
        </thead>
        <tbody>
          ${owners.map(
            ([source, own]) =>
              html`<tr>
                <th scope="row"><${Owner} source=${source} /></th>
                ${dimensions.map((name) => html`<${Score} figures=${own} source=${source} dimension=${name} params=${params} />`)}
              </tr>`,
          )}
        </tbody>
      </table>
    <//>
    ${pager}
  <//>`;
}
