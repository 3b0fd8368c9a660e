// The REST API. Paths are relative, such as "api/entity".
import { queryString } from "./routes.js";

/** Tells of "written" after each write, and of "unauthorized" when a session has ended. */
export const events = new EventTarget();

export class ApiError extends Error {
  constructor(status, problem) {
    super(problem.detail ?? `The server answered with status ${status}.`);
    Object.assign(this, { status, problem });
  }
}

/** A successful Response, or else an ApiError. Its status is 0 if there was no answer. */
export async function request(path, { params, ...options } = {}) {
  const response = await fetch(path + queryString(params), options).catch((error) => {
    if (error.name === "AbortError") throw error;
    throw new ApiError(0, { detail: "The server does not answer. Check that it is still running." });
  });
  if (response.ok) return response;
  if (response.status === 401 && path !== "api/session") events.dispatchEvent(new Event("unauthorized"));
  throw new ApiError(response.status, await response.json().catch(() => ({})));
}

export const get = async (path, params, signal) => (await request(path, { params, signal })).json();

export async function send(method, path, body, params) {
  const json = body && { body: JSON.stringify(body), headers: { "Content-Type": "application/json" } };
  const response = await request(path, { method, params, ...json });
  if (!params?.preview) events.dispatchEvent(new Event("written"));
  return response.status === 204 ? null : response.json();
}
