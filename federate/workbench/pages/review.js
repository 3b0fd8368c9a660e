import { html, useEffect, useMemo, useReducer } from "../vendor/preact.js";
import { Comparison } from "../components/comparison.js";
import { Evidence, ruleOf, scoreText } from "../components/evidence.js";
import { Card, PageHeader } from "../components/layout.js";
import { Chain, Names } from "../components/refusals.js";
import { Empty, Failure, Loading, NeedsRole, Notice } from "../components/states.js";
import { Badge, RecordName } from "../components/terms.js";
import { Few } from "../components/values.js";
import { VerdictBadge } from "../components/verdicts.js";
import { count, number, sentence } from "../lib/format.js";
import { useKeys } from "../lib/hooks.js";
import { go, href } from "../lib/routes.js";
import { useSession } from "../lib/session.js";
import { Desk } from "./review/desk.js";
import { Reissued } from "./review/reissued.js";

const WATCH_EVERY = 3000;
const KINDS = {
  reissued: "Reissued key",
  held: "Held group",
  refused: "Refused link",
  bridge: "Weak bridge",
  near_miss: "Near miss",
  uncertain: "Uncertain",
};

export default function Review({ params }) {
  const mayDecide = useSession().may("steward");
  const [, redraw] = useReducer((round) => round + 1, 0);
  const desk = useMemo(() => new Desk(params.kind, redraw), [params.kind]);
  useEffect(() => {
    desk.refresh();
    const timer = setInterval(() => document.hidden || desk.watch(mayDecide), WATCH_EVERY);
    return () => clearInterval(timer);
  }, [desk, mayDecide]);

  const canAnswer = mayDecide && desk.current?.sides && !desk.current.overtaken;
  const isReissued = desk.current?.item.kind === "reissued";
  const actions = [
    { key: "s", label: isReissued ? "Same person" : "Same", run: () => desk.answer("same"), isOpen: canAnswer, tone: "good" },
    { key: "d", label: isReissued ? "Another person" : "Different", run: () => desk.answer("different"), isOpen: canAnswer, tone: "bad" },
    { key: "u", label: "Unsure", run: () => desk.answer("unsure"), isOpen: canAnswer && !isReissued },
    { key: "n", label: "Next", run: () => desk.skip(), isOpen: desk.current },
    { key: "z", label: "Undo", run: () => desk.undo(), isOpen: desk.answers.length },
  ];
  useKeys(Object.fromEntries(actions.filter(({ isOpen }) => isOpen).map(({ key, run }) => [key, run])));
  const chooseKind = (event) => {
    go(href("review", { kind: event.target.value }));
    event.target.blur(); // so that the keys decide again
  };
  const decided = desk.answers.filter((answer) => answer.id).length;
  const lead =
    desk.total !== undefined && `${count(desk.left, "pair")} to review.${decided ? ` You have decided ${number(decided)}.` : ""}`;

  return html`<${PageHeader} title="Review" lead=${lead || "The most consequential pairs come first."}>
      <select aria-label="Kind of question" value=${params.kind ?? ""} onChange=${chooseKind}>
        <option value="">All kinds</option>
        ${Object.entries(KINDS).map(([kind, label]) => html`<option value=${kind}>${label}</option>`)}
      </select>
    <//>
    <${NeedsRole} role="steward" to="decide" />
    <${Failure} error=${desk.error} onRetry=${desk.refresh} />
    ${desk.current ? html`<${Question} key=${desk.current.key} question=${desk.current} onRetry=${desk.retry} />` : html`<${Idle} desk=${desk} />`}
    ${(desk.current || desk.answers.length > 0) &&
    html`<div class="verdict-bar">
      <div class="row" role="group" aria-label="Your verdict">
        ${actions.map(
          ({ key, label, run, isOpen, tone }) =>
            html`<button class=${tone} disabled=${!isOpen} aria-keyshortcuts=${key} onClick=${run}>
              ${label}<kbd aria-hidden="true">${key.toUpperCase()}</kbd>
            </button>`,
        )}
      </div>
      <p class="muted small" role="status"><${LastAnswer} answer=${desk.answers.at(-1)} /></p>
    </div>`}`;
}

const LastAnswer = ({ answer }) =>
  answer &&
  html`${answer.id ? "Stored" : "Storing"}: <${VerdictBadge} verdict=${answer.verdict} /> <${Names} item=${answer.question.item} />`;

function Idle({ desk }) {
  if (desk.error) return null;
  if (desk.isBusy) return html`<${Loading} label="Finding the pairs that need you…" />`;
  return html`<${Card}>
    ${desk.left > 0 && desk.skipped.size > 0
      ? html`<${Empty} title="Only the pairs that you passed over are left">
          <button class="link" onClick=${() => desk.revisitSkipped()}>Go through them again</button>
        <//>`
      : html`<${Empty} title="Nothing to review">
          Near misses, refused links and held groups show here when a build or a pushed row brings some.
        <//>`}
  <//>`;
}

function Question({ question: { item, sides, error, overtaken }, onRetry }) {
  return html`${overtaken &&
    html`<${Notice} tone="warn">
      <p>This pair has been decided meanwhile. Press <kbd>N</kbd> for the next.</p>
      <${Chain} error=${overtaken} />
    <//>`}
    ${item.kind === "reissued" ? html`<${Reissued} item=${item} />` : html`<${Pair} ...${{ item, sides, error, onRetry }} />`}`;
}

function Pair({ item, sides, error, onRetry }) {
  const isJoined = item.entities.length === 1;
  return html`<div class="with-aside">
    <${Card} flush>
      ${error ? html`<${Failure} error=${error} onRetry=${onRetry} />` : sides ? html`<${Comparison} sides=${sides} />` : html`<${Loading} />`}
    <//>
    <${Card}
      title=${isJoined ? "Are they rightly one?" : "Are they the same?"}
      actions=${html`<${Badge} tone="accent">${KINDS[item.kind]}<//>`}
    >
      <div class="stack">
        <div>
          ${item.score != null && html`<p><span class="score">${scoreText(item.score)}</span> <span class="muted small">score</span></p>`}
          <p class="muted small">${sentence(ruleOf(item))} ${sentence(item.reason)}</p>
        </div>
        <${Evidence} ...${item} />
        ${item.group_size > 2 &&
        html`<div class="stack tight small">
          <h3>The group has ${count(item.group_size, "record")}</h3>
          <${Few} items=${item.group} most=${4}>${(record) => html`<${RecordName} record=${record} />`}<//>
        </div>`}
      </div>
    <//>
  </div>`;
}
