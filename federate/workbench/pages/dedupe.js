// The address names the job, and the server keeps it, so a reload loses nothing.
import { html } from "../vendor/preact.js";
import { PageHeader } from "../components/layout.js";
import { NeedsRole } from "../components/states.js";
import { useSession } from "../lib/session.js";
import { Job } from "./dedupe/job.js";
import { Start } from "./dedupe/start.js";

export default function Dedupe({ params }) {
  const may = useSession().may("steward");
  if (may && params.job) return html`<${Job} key=${params.job} params=${params} />`;
  return html`<div class="stack">
    <${PageHeader} title="Dedupe" lead="Find the rows of a file that are about one thing. It needs no rules, and leaves the federation as it is." />
    ${may ? html`<${Start} />` : html`<${NeedsRole} role="steward" to="find the duplicates in a file" />`}
  </div>`;
}
