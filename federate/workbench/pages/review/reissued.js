// The question about a key that seems to have passed to another person.
import { html } from "../../vendor/preact.js";
import { Card, Scrolling } from "../../components/layout.js";
import { Badge, EntityLink, RecordName, TermName } from "../../components/terms.js";

const Texts = ({ texts }) =>
  html`<td>${texts?.length ? texts.map((text) => html`<div><bdi>${text}</bdi></div>`) : html`<span class="muted">–</span>`}</td>`;

export function Reissued({ item }) {
  const left = item.entities.length > 1 && item.entities[0];
  return html`<div class="with-aside">
    <${Card} flush>
      <${Scrolling} label="The values before and now">
        <table class="comparison">
          <thead>
            <tr>
              <td></td>
              <th scope="col"><div class="comparison-name">Before</div></th>
              <th scope="col"><div class="comparison-name">Now</div></th>
            </tr>
          </thead>
          <tbody>
            ${item.replaced.map(
              ({ property, before, now }) => html`<tr key=${property}>
                <th scope="row" class="muted"><${TermName} iri=${property} /></th>
                <${Texts} texts=${before} />
                <${Texts} texts=${now} />
              </tr>`,
            )}
          </tbody>
        </table>
      <//>
    <//>
    <${Card} title="Is it still the same person?" actions=${html`<${Badge} tone="accent">Reissued key<//>`}>
      <div class="stack tight small">
        <p><${RecordName} record=${item.b} /></p>
        <p>All its identifying values changed. Until you answer, earlier decisions, pins and LinkSet rows stay off it.</p>
        ${left && html`<p>It was part of <${EntityLink} iri=${left.iri} label=${left.label} />.</p>`}
        ${item.replaced.some(({ before }) => !before) && html`<p class="muted">The build that had the old values is no longer kept.</p>`}
      </div>
    <//>
  </div>`;
}
