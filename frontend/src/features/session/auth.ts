import { useEffect, useState } from "react";
import { capitalize, withoutPath } from "@/lib/errors";

/** Why a route under /auth said no. `code` is one of the API's, or NETWORK. */
export interface Refusal {
  code: string;
  field?: string;
  message: string;
}

export type Answer<Data> = { data: Data; refusal?: undefined } | { data?: undefined; refusal: Refusal };

/** Calls one of the routes that work without a session: GET without a body, POST with one. */
export async function callAuth<Data = object>(route: string, body?: object): Promise<Answer<Data>> {
  try {
    const post = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
    const response = await fetch(`/auth/${route}`, body ? post : undefined);
    const answer = await response.json();
    if (response.ok) return { data: answer };
    const { message, extensions } = answer.errors[0];
    return { refusal: { ...extensions, message: capitalize(withoutPath(message, extensions.field)) } };
  } catch {
    return { refusal: { code: "NETWORK", message: "" } };
  }
}

/** Sends a form to a route. A refusal about a field is set on it; any other is kept in `refusal`. */
export function useAuthForm(route: string, form: { setErrors(errors: Record<string, string>): void }) {
  const [pending, setPending] = useState(false);
  const [refusal, setRefusal] = useState<Refusal>();
  async function send(body: object): Promise<boolean> {
    setPending(true);
    const answer = await callAuth(route, body);
    setPending(false);
    setRefusal(answer.refusal?.field ? undefined : answer.refusal);
    if (answer.refusal?.field) form.setErrors({ [answer.refusal.field]: answer.refusal.message });
    return !answer.refusal;
  }
  return { send, pending, refusal };
}

interface SignInOptions {
  needsSetup: boolean;
  /** The provider's name; empty without OpenID Connect. */
  singleSignOn: string;
  resetByMail: boolean;
}

export function useSignInOptions() {
  const [options, setOptions] = useState<SignInOptions>();
  useEffect(() => {
    callAuth<SignInOptions>("options").then(({ data }) => setOptions(data));
  }, []);
  return options;
}

interface Link {
  kind: "setup" | "invitation" | "reset";
  email: string;
}

/** Looks up the link that opened this page. Its key is in the fragment, which no server or proxy logs. */
export function useLink() {
  const [token] = useState(() => location.hash.slice(1));
  const [answer, setAnswer] = useState<Answer<Link>>();
  useEffect(() => {
    callAuth<Link>("link", { token }).then(setAnswer);
  }, [token]);
  return { token, link: answer?.data, refusal: answer?.refusal };
}
