import { useEffect, useRef, useState } from "../vendor/preact.js";
import { events, get } from "./api.js";
import { queryString } from "./routes.js";

/**
 * `{data, error, loading, reload}` for `load(signal)`, which runs again when `key` changes.
 * A null key loads nothing. While a new key loads, `data` is undefined unless `keep` is set.
 */
export function useLoad(key, load, { keep = false } = {}) {
  const [round, setRound] = useState(0);
  const [last, setLast] = useState({});
  useEffect(() => {
    if (key == null) return;
    const controller = new AbortController();
    const settle = (outcome) => controller.signal.aborted || setLast({ key, round, ...outcome });
    load(controller.signal).then(
      (data) => settle({ data }),
      (error) => settle({ error }),
    );
    return () => controller.abort();
  }, [key, round]);
  const isCurrent = last.key === key;
  return {
    data: isCurrent || (keep && key != null) ? last.data : undefined,
    error: isCurrent && last.round === round ? last.error : undefined,
    loading: key != null && !(isCurrent && last.round === round),
    reload: () => setRound((before) => before + 1),
  };
}

/** `useLoad` for a GET, repeated after each write from this page. A null path loads nothing. */
export function useApi(path, params, options) {
  const state = useLoad(path && path + queryString(params), (signal) => get(path, params, signal), options);
  useEvent(events, "written", state.reload);
  return state;
}

export function useEvent(target, type, handler) {
  const latest = useRef();
  latest.current = handler;
  useEffect(() => {
    const listener = (event) => latest.current(event);
    target.addEventListener(type, listener);
    return () => target.removeEventListener(type, listener);
  }, [target, type]);
}

/** Single keys, as `{s: action}`. They rest while someone types, or a dialog is open. */
export function useKeys(actions) {
  useEvent(document, "keydown", (event) => {
    const [target] = event.composedPath();
    const isTyping = target.isContentEditable || target.matches?.("input, textarea, select");
    const isOther = event.ctrlKey || event.metaKey || event.altKey || event.repeat;
    const action = actions[event.key.length > 1 ? event.key : event.key.toLowerCase()];
    if (!action || isTyping || isOther || document.querySelector("dialog[open]")) return;
    event.preventDefault();
    action();
  });
}

export function useDebounced(value, milliseconds = 120) {
  const [settled, setSettled] = useState(value);
  useEffect(() => {
    const timer = setTimeout(() => setSettled(value), milliseconds);
    return () => clearTimeout(timer);
  }, [value]);
  return settled;
}

/** `{run, busy, error}` for what a button does. */
export function useAction(action) {
  const [state, setState] = useState({});
  const run = async (...given) => {
    if (state.busy) return;
    setState({ busy: true });
    try {
      await action(...given);
      setState({});
    } catch (error) {
      setState({ error });
    }
  };
  return { ...state, run };
}

export function useTitle(title) {
  useEffect(() => {
    if (title) document.title = `${title} · federate`;
  }, [title]);
}
