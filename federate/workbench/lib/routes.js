// Routes live in the hash, so that they work under any mount point and names stay out of proxies' logs.
import { useEffect, useState } from "../vendor/preact.js";

/** A query string without the empty values. A list repeats its key. */
export function queryString(params = {}) {
  const pairs = Object.entries(params).flatMap(([key, value]) => [value].flat().map((one) => [key, one]));
  const text = new URLSearchParams(pairs.filter(([, value]) => value != null && value !== "")).toString();
  return text && `?${text}`;
}

export const href = (page, params) => `#/${page}${queryString(params)}`;
export const entityHref = (iri, params) => href("entity", { iri, ...params });

/** With `replace`, Back skips the present address. */
export function go(address, { replace = false } = {}) {
  history[replace ? "replaceState" : "pushState"](null, "", address);
  dispatchEvent(new Event("hashchange"));
}

function currentRoute() {
  const [, page, query] = location.hash.match(/^#?\/?([^?]*)\??(.*)$/s);
  const given = new URLSearchParams(query);
  const params = Object.fromEntries(
    [...given.keys()].map((key) => [key, given.getAll(key).length > 1 ? given.getAll(key) : given.get(key)]),
  );
  return { page, params };
}

/** `{page, params}`. A repeated key gives a list. */
export function useRoute() {
  const [route, setRoute] = useState(currentRoute);
  useEffect(() => {
    const update = () => setRoute(currentRoute());
    addEventListener("hashchange", update);
    update();
    return () => removeEventListener("hashchange", update);
  }, []);
  return route;
}
