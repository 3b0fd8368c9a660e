// Why a link was made: each property's share of its score.
import { html } from "../vendor/preact.js";
import { labelOf } from "../lib/model.js";
import { Badge } from "./terms.js";
import { Difference } from "./values.js";

const round = (value) => String(Math.round(value * 100) / 100);
const signed = (bits) => (Math.abs(bits) < 0.05 ? "0.0" : `${bits < 0 ? "−" : "+"}${Math.abs(bits).toFixed(1)}`);
// A share's name may go on, as in "schema:name (numbers)".
const wordsFor = (property) =>
  property === "prior" ? "Prior odds" : property.replace(/^(\w*:[\w-]+|[a-z]+:\/\/\S+)(?=$| \()/, (term) => labelOf(term));

/** It never rounds up to a perfect score. */
export const scoreText = (score) => (score < 1 ? Math.min(score, 0.99) : 1).toFixed(2);

function verdictOf({ a, b, compare, min, max, similarity, distance }) {
  if (a == null || b == null) return "no value to compare";
  if (max != null) return `${compare} ${distance == null ? "" : round(distance)}, at most ${max}`;
  return min != null ? `${compare} ${round(similarity ?? 0)}, at least ${min}` : a === b ? "equal" : "must be equal";
}

/** A rule scores the mean similarity of its conditions. */
const ofConditions = (conditions) =>
  conditions.map((one) => ({
    ...one,
    note: verdictOf(one),
    fails: !one.holds,
    figure: ((one.similarity ?? 0) / conditions.length).toFixed(2),
    start: 0,
    width: one.similarity ?? 0,
  }));

/** A model adds bits to the odds, and they can count against. */
function ofShares(shares) {
  const most = Math.max(1, ...shares.map((share) => Math.abs(share.bits)));
  return shares.map((one) => {
    const width = Math.abs(one.bits) / most / 2;
    const isAgainst = one.bits < 0;
    return { ...one, note: one.level, isAgainst, figure: signed(one.bits), start: isAgainst ? 0.5 - width : 0.5, width };
  });
}

const Side = ({ text, other }) =>
  text == null ? "–" : html`<bdi><${Difference} text=${text} others=${other == null ? [] : [other]} /></bdi>`;

export function Evidence({ conditions, shares }) {
  const rows = shares.length ? ofShares(shares) : ofConditions(conditions);
  if (!rows.length) return null;
  return html`<div class="evidence">
    <ul class="plain-list" aria-label="Shares of the score">
      ${rows.map(
        (row) => html`<li>
          <div class="row spread">
            <span title=${row.property}>
              ${wordsFor(row.property)} ${row.fails && html`<${Badge} tone="bad">fails<//>`}
            </span>
            <span class="number">${row.figure}</span>
          </div>
          <div class="share ${row.fails || row.isAgainst ? "against" : ""}">
            <span style=${{ marginLeft: `${row.start * 100}%`, width: `${row.width * 100}%` }}></span>
          </div>
          <div class="muted small">
            ${(row.a ?? row.b) != null &&
            html`<span class="compared">
              <${Side} text=${row.a} other=${row.b} />
              ${row.a !== row.b && html` / <${Side} text=${row.b} other=${row.a} />`}${" · "}
            </span>`}
            ${row.note}
          </div>
        </li>`,
      )}
    </ul>
    ${shares.length > 0 && html`<p class="muted small">In bits: each one doubles or halves the odds of a match.</p>`}
  </div>`;
}

export const ruleOf = ({ strategy, rule }) => (rule ? `${strategy} ${rule}` : strategy);
