import { html, useEffect } from "../../vendor/preact.js";
import { Icon } from "../../components/icon.js";
import { Card, PageHeader } from "../../components/layout.js";
import { Empty, Failure, Loaded, Notice } from "../../components/states.js";
import { get, send } from "../../lib/api.js";
import { dateTime } from "../../lib/format.js";
import { useAction, useLoad } from "../../lib/hooks.js";
import { go, href } from "../../lib/routes.js";
import { Groups } from "./groups.js";
import { hasEnded, jobPath } from "./jobs.js";
import { Summary } from "./summary.js";

const POLL = 400;

function useJob(id) {
  const state = useLoad(id, (signal) => get(jobPath(id), {}, signal));
  useEffect(() => {
    if (!state.data || hasEnded(state.data)) return;
    const timer = setTimeout(state.reload, POLL);
    return () => clearTimeout(timer);
  }, [state.data]);
  return state;
}

function Progress({ job }) {
  const steps = [job.state === "uploading" ? "Uploading" : "Starting", ...job.steps];
  return html`<${Card} title="Finding duplicates" lead="You can leave this page or reload it. The work goes on.">
    <ol class="plain-list job-steps" aria-live="polite">
      ${steps.map(
        (step, at) =>
          html`<li class="row">
            ${at < steps.length - 1 ? html`<${Icon} name="check" />` : html`<span class="spinner"></span>`}${step}
          </li>`,
      )}
    </ol>
  <//>`;
}

function Outcome({ job, params }) {
  if (!hasEnded(job)) return html`<${Progress} job=${job} />`;
  if (job.error) return html`<${Notice} tone="bad">${job.error}<//>`;
  return html`<${Summary} job=${job} /><${Groups} job=${job} params=${params} />`;
}

export function Job({ params }) {
  const state = useJob(params.job);
  const isGone = state.error?.status === 404;
  const startOver = useAction(async () => {
    if (!isGone) {
      await send("DELETE", jobPath(params.job)).catch((error) => {
        if (error.status !== 404) throw error;
      });
    }
    go(href("dedupe"), { replace: true });
  });
  const { filename = "Dedupe", expires } = state.data ?? {};
  const lead = expires && `The server keeps this until ${dateTime(expires)}. Starting over deletes it now.`;
  return html`<div class="stack">
    <${PageHeader} title=${filename} lead=${lead}>
      <button disabled=${startOver.busy} onClick=${startOver.run}>Start over</button>
    <//>
    <${Failure} error=${startOver.error} />
    ${isGone
      ? html`<${Card}><${Empty} title="This file is gone">${state.error.message}<//><//>`
      : html`<${Loaded} state=${state}>${(job) => html`<${Outcome} job=${job} params=${params} />`}<//>`}
  </div>`;
}
