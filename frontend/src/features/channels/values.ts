import type { UseFormReturnType } from "@mantine/form";
import { type FragmentOf, graphql, type Schema } from "@/api/graphql";
import { type ChannelKind, kinds } from "./kinds";

export const ChannelFields = graphql(`
  fragment ChannelFields on Channel {
    id revision name kind lastUsedAt lastError notificationCount alertRouteNames
    settings { host hasSecret port from security username chatId apiUrl oauth { tokenUrl clientId scope hasRefreshToken } }
  }
`);

export type Channel = FragmentOf<typeof ChannelFields>;

/** How a mail channel signs in to its server. */
function signInOf(stored?: Channel["settings"]): string {
  if (!stored?.oauth) return "password";
  return stored.oauth.hasRefreshToken ? "person" : "application";
}

/** Shaped like the input, so that an error finds its field. Secrets start empty, which keeps the stored ones. */
export function initialValues(channel?: Channel) {
  const stored = channel?.settings;
  const hook = () => ({ url: "", secret: "" });
  return {
    name: channel?.name ?? "",
    signIn: signInOf(stored),
    config: {
      email: {
        host: stored?.host ?? "",
        port: stored?.port ?? 587,
        from: stored?.from ?? "",
        security: stored?.security ?? "STARTTLS",
        username: stored?.username ?? "",
        password: "",
        oauth: {
          tokenUrl: stored?.oauth?.tokenUrl ?? "",
          clientId: stored?.oauth?.clientId ?? "",
          scope: stored?.oauth?.scope ?? "",
          clientSecret: "",
          refreshToken: "",
        },
      },
      telegram: { botToken: "", chatId: stored?.chatId ?? "", apiUrl: "" },
      slackBot: { botToken: "", channel: stored?.chatId ?? "", apiUrl: stored?.apiUrl ?? "" },
      pagerDuty: { routingKey: "", apiUrl: stored?.apiUrl ?? "" },
      ntfy: { url: "", token: "" },
      slack: hook(),
      teams: hook(),
      discord: hook(),
      googleChat: hook(),
      webhook: hook(),
    },
  };
}

type Values = ReturnType<typeof initialValues>;

export interface KindFieldsProps {
  kind: ChannelKind;
  form: UseFormReturnType<Values>;
  /** Absent for a new channel. */
  stored?: Channel["settings"];
}

export function configInput(kind: ChannelKind, { config, signIn }: Values): Schema<"ChannelConfigInput"> {
  const { member } = kinds[kind];
  if (member === "email") {
    const { port, password, oauth, ...server } = config.email;
    const email = { ...server, port: Number(port) };
    if (signIn === "password") return { email: { ...email, password: password || null } };
    // Null keeps the stored token, and an empty one removes it.
    const refreshToken = signIn === "person" ? oauth.refreshToken || null : "";
    return { email: { ...email, oauth: { ...oauth, clientSecret: oauth.clientSecret || null, refreshToken } } };
  }
  if (member === "telegram") return { telegram: { ...config.telegram, apiUrl: config.telegram.apiUrl || null } };
  if (member === "slackBot") return { slackBot: { ...config.slackBot, apiUrl: config.slackBot.apiUrl || null } };
  if (member === "pagerDuty") return { pagerDuty: { ...config.pagerDuty, apiUrl: config.pagerDuty.apiUrl || null } };
  if (member === "ntfy") return { ntfy: { ...config.ntfy, token: config.ntfy.token || null } };
  const hook = { url: config[member].url, secret: config[member].secret || null };
  const inputs = {
    slack: { slack: hook },
    teams: { teams: hook },
    discord: { discord: hook },
    googleChat: { googleChat: hook },
    webhook: { webhook: hook },
  };
  return inputs[member];
}
