import { html, useState } from "../../vendor/preact.js";
import { number } from "../../lib/format.js";

const AT_FIRST = 7;

/**
 * A bar chart that is also a list of links: `[{label, value, text, note, tone, href}]`.
 * A full bar stands for `most`, or else for the largest value.
 */
export function Bars({ bars, most = Math.max(1, ...bars.map((bar) => bar.value)), atFirst = AT_FIRST }) {
  const [isWhole, setWhole] = useState(false);
  return html`<ul class="plain-list bars">
      ${(isWhole ? bars : bars.slice(0, atFirst)).map(
        ({ label, value, text = number(value), note, tone = "", href }) =>
          html`<li>
            <a href=${href}>
              <span class="bar-label">${label}${note && html` <span class="muted small">${note}</span>`}</span>
              <span class="bar-track">
                ${value > 0 && html`<span class="bar ${tone}" style=${{ width: `${(100 * value) / most}%` }}></span>`}
              </span>
              ${" "}<span class="number">${text}</span>
            </a>
          </li>`,
      )}
    </ul>
    ${bars.length > atFirst &&
    html`<button class="link" aria-expanded=${isWhole} onClick=${() => setWhole(!isWhole)}>
      ${isWhole ? "Show fewer" : `Show all ${number(bars.length)}`}
    </button>`}`;
}
