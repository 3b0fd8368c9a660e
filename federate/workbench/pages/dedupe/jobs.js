import { ApiError, events } from "../../lib/api.js";
import { queryString } from "../../lib/routes.js";

export const jobPath = (id) => `api/dedupe/${encodeURIComponent(id)}`;
export const hasEnded = (job) => job.state === "done" || job.state === "failed";

/** Gives the new job. This is no `fetch`, since that cannot tell how much it has sent. */
export function upload(file, options, onProgress, signal) {
  return new Promise((resolve, reject) => {
    const call = new XMLHttpRequest();
    call.open("POST", `api/dedupe${queryString({ filename: file.name, ...options })}`);
    call.setRequestHeader("Content-Type", "application/octet-stream");
    call.responseType = "json";
    call.upload.onprogress = (event) => onProgress(event.loaded / file.size);
    call.onload = () => {
      if (call.status === 401) events.dispatchEvent(new Event("unauthorized"));
      if (call.status === 202) resolve(call.response);
      else reject(new ApiError(call.status, call.response ?? {}));
    };
    call.onerror = () =>
      reject(new Error(`${file.name} could not be sent. Check that it is a file, and that the server is running.`));
    signal.addEventListener("abort", () => call.abort());
    call.send(file);
  });
}
