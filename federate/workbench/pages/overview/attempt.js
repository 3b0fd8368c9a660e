import { html } from "../../vendor/preact.js";
import { Notice } from "../../components/states.js";
import { Time } from "../../components/terms.js";

/** Sets what a message has between backticks as code. */
export const withCode = (text) => text.split("`").map((part, at) => (at % 2 ? html`<code>${part}</code>` : part));

const ADVICE = {
  held: "`federate build --dry-run` shows what it would change, and `federate build --accept` publishes it.",
  failed: "`federate build` gives the whole message.",
};

/** Shows nothing unless the last refresh was held or failed. */
export const LastAttempt = ({ attempt }) =>
  attempt?.reason &&
  html`<${Notice} tone=${attempt.outcome === "held" ? "warn" : "bad"}>
    <strong>The last refresh ${attempt.outcome === "held" ? "was held" : "failed"}</strong>${" "}
    <${Time} time=${attempt.ended} />, so this build keeps serving.
    ${attempt.succeeded && html` The last one to succeed ended <${Time} time=${attempt.succeeded} />.`}
    <ul>
      ${attempt.reason.split("\n").map((reason) => html`<li>${withCode(reason)}</li>`)}
    </ul>
    ${withCode(ADVICE[attempt.outcome])}
  <//>`;
