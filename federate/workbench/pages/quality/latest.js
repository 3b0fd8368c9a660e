// The server keeps the last report and renews it in the background, so no page waits for one.
import { html, useEffect, useRef } from "../../vendor/preact.js";
import { Failure, Loaded, Loading } from "../../components/states.js";
import { Time } from "../../components/terms.js";
import { get } from "../../lib/api.js";
import { useLoad } from "../../lib/hooks.js";

const POLL = 700; // milliseconds

/** A `useLoad` of `api/quality/latest`, with `refresh()`. */
export function useLatestReport() {
  const isWanted = useRef(false);
  const state = useLoad("latest", (signal) => {
    const refresh = isWanted.current || null;
    isWanted.current = false;
    return get("api/quality/latest", { refresh }, signal);
  });
  useEffect(() => {
    if (!state.data?.measuring) return;
    const timer = setTimeout(state.reload, POLL);
    return () => clearTimeout(timer);
  }, [state.data]);
  const refresh = () => {
    isWanted.current = true;
    state.reload();
  };
  return { ...state, refresh };
}

export function ReportAge({ latest: { data } }) {
  if (!data?.report) return null;
  const state = data.measuring ? ". Measuring again…" : data.current ? "." : ", before the latest changes.";
  return html`Measured <${Time} time=${data.measured_at} />${state}`;
}

/** Calls its child with the reply, once that has a report. */
export const Measured = ({ latest, children }) =>
  html`<${Loaded} state=${latest}>
    ${(data) =>
      html`${data.error && !data.measuring && html`<${Failure} error=${{ message: data.error }} onRetry=${latest.refresh} />`}
      ${data.report ? children(data) : data.measuring && html`<${Loading} label="Measuring every value…" />`}`}
  <//>`;
