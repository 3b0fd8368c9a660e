// Choosing a file, and the files that the server still has.
import { html, useEffect, useState } from "../../vendor/preact.js";
import { Icon } from "../../components/icon.js";
import { Card } from "../../components/layout.js";
import { Failure } from "../../components/states.js";
import { Badge } from "../../components/terms.js";
import { send } from "../../lib/api.js";
import { count, number, percent } from "../../lib/format.js";
import { useAction, useApi, useEvent } from "../../lib/hooks.js";
import { go, href } from "../../lib/routes.js";
import { jobPath, upload } from "./jobs.js";

const mebibytes = (bytes) => `${number(bytes / 2 ** 20)} MiB`;

function refusalOf(files, largest) {
  if (files.length > 1) return "Drop one file. To compare several, put them in a zip archive.";
  const [{ name, size }] = files;
  if (!size) return `${name} is empty.`;
  return size > largest ? `${name} is over the limit of ${mebibytes(largest)}. Compress it, or use federate dedupe.` : null;
}

/** Leaving the page, or `onEnd`, stops it. */
function Uploading({ file, options, onEnd }) {
  const [share, setShare] = useState(0);
  useEffect(() => {
    const controller = new AbortController();
    upload(file, options, setShare, controller.signal).then((job) => go(href("dedupe", { job: job.id })), onEnd);
    return () => controller.abort();
  }, []);
  return html`<div class="drop-zone">
    <p class="empty-title" role="status">Uploading <bdi>${file.name}</bdi></p>
    <progress aria-label="Uploaded" value=${share}></progress>
    <p class="muted">${percent(share)}</p>
    <button onClick=${() => onEnd()}>Cancel</button>
  </div>`;
}

function DropZone({ largest, onFiles }) {
  const [isOver, setOver] = useState(false);
  // The whole window takes the drop. Otherwise a near miss would open the file in place of the page.
  const withFiles = (act) => (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    act(event.dataTransfer.files);
  };
  useEvent(window, "dragover", withFiles(() => setOver(true)));
  useEvent(window, "dragleave", (event) => event.relatedTarget || setOver(false));
  useEvent(window, "drop", withFiles((files) => (setOver(false), onFiles([...files]))));
  const choose = ({ target }) => {
    onFiles([...target.files]);
    target.value = "";
  };
  return html`<div class="drop-zone ${isOver ? "over" : ""}">
    <${Icon} name="upload" />
    <p class="empty-title">Drop a file here</p>
    <label class="button primary">Choose a file<input class="unseen" type="file" onChange=${choose} /></label>
    <p class="muted small">
      CSV, TSV, xlsx, Parquet, JSON, XML or RDF, compressed or not${largest && `, up to ${mebibytes(largest)}`}
    </p>
  </div>`;
}

function KeptJob({ job }) {
  const remove = useAction(() => send("DELETE", jobPath(job.id)));
  const { report } = job;
  return html`<li class="row spread">
    <span class="row">
      <a href=${href("dedupe", { job: job.id })}><bdi>${job.filename}</bdi></a>
      ${report
        ? html`<span class="muted small">
            ${count(report.rows, "row")}, ${count(report.rows - report.groups, "duplicate")}
          </span>`
        : html`<${Badge} tone=${job.error ? "bad" : "accent"}>${job.state}<//>`}
    </span>
    <button class="compact" aria-label="Delete ${job.filename}" onClick=${remove.run}>Delete</button>
    <${Failure} error=${remove.error} />
  </li>`;
}

export function Start() {
  const kept = useApi("api/dedupe");
  const [{ file, error }, setChoice] = useState({});
  const [ignored, setIgnored] = useState("");
  const largest = kept.data?.largest_upload;
  function take(files) {
    if (!files.length) return;
    const refusal = refusalOf(files, largest);
    setChoice(refusal ? { error: new Error(refusal) } : { file: files[0] });
  }
  return html`<${Failure} error=${error} />
    <${Card}>
      <div class="stack">
        ${file
          ? html`<${Uploading}
              file=${file}
              options=${{ pass_through: ignored.trim() }}
              onEnd=${(error) => setChoice({ error })}
            />`
          : html`<${DropZone} largest=${largest} onFiles=${take} />`}
        <label class="field ignored-columns">
          Columns not to compare (optional)
          <input
            placeholder="Such as: id, updated"
            value=${ignored}
            disabled=${Boolean(file)}
            onInput=${(event) => setIgnored(event.target.value)}
          />
        </label>
      </div>
    <//>
    <${Failure} error=${kept.error} onRetry=${kept.reload} />
    ${kept.data?.items.length > 0 &&
    html`<${Card} title="Recent files" lead="Each is kept for an hour after it ends." flush>
      <ul class="plain-list rows kept-jobs">
        ${kept.data.items.map((job) => html`<${KeptJob} key=${job.id} job=${job} />`)}
      </ul>
    <//>`}`;
}
