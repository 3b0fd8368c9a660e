import { html, useEffect } from "../vendor/preact.js";
import { Card, PageHeader } from "../components/layout.js";
import { Failure, Loading } from "../components/states.js";
import { send } from "../lib/api.js";
import { useAction } from "../lib/hooks.js";
import { go, href } from "../lib/routes.js";
import { useSession } from "../lib/session.js";

const isHere = (address) => address.startsWith(href("sign-in"));

export default function SignIn({ params }) {
  const session = useSession();
  const signIn = useAction(async (credentials) => {
    await send("POST", "api/session", credentials);
    session.reload();
  });
  useEffect(() => {
    if (params.code) {
      go(href("sign-in"), { replace: true });
      if (!session.signed_in) signIn.run({ code: params.code });
    }
  }, [params.code]);
  useEffect(() => {
    const next = String(params.next ?? "");
    if (session.signed_in && isHere(location.hash)) {
      go(next.startsWith("#/") && !isHere(next) ? next : href(""), { replace: true });
    }
  }, [session.signed_in]);

  const submit = (event) => {
    event.preventDefault();
    const { token, name } = Object.fromEntries(new FormData(event.target));
    signIn.run({ token: token.trim(), name: name.trim() || undefined });
  };
  if (params.code || session.signed_in) return html`<${Loading} label="Signing in…" />`;
  return html`<div class="sign-in stack">
    <${PageHeader} title="Sign in" lead="If the server runs on this computer, open the link that it printed." />
    <${Card}>
      <form class="stack" onSubmit=${submit}>
        <label class="field">Token<input name="token" type="password" autocomplete="current-password" required /></label>
        <label class="field">
          Your name
          <input name="name" autocomplete="name" maxlength="100" />
          <span class="muted small">For the log of decisions. Leave it empty if the token is your own.</span>
        </label>
        <${Failure} error=${signIn.error} />
        <button class="primary" disabled=${signIn.busy}>Sign in</button>
      </form>
    <//>
    <p class="muted small">An administrator makes a token with <code>federate token add NAME --role steward</code>.</p>
  </div>`;
}
