import { createContext, useContext } from "../vendor/preact.js";

const ROLES = ["reader", "steward", "administrator"];

export const Session = createContext();

/** What `api/session` gave, with `may(role)` and `reload()`. */
export function useSession() {
  const session = useContext(Session);
  return { ...session, may: (role) => ROLES.indexOf(session.role) >= ROLES.indexOf(role) };
}
