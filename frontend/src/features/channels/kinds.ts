import {
  type Icon,
  IconBellRinging,
  IconBrandDiscord,
  IconBrandGoogle,
  IconBrandSlack,
  IconBrandTeams,
  IconBrandTelegram,
  IconMail,
  IconUrgent,
  IconWebhook,
} from "@tabler/icons-react";
import type { Schema } from "@/api/graphql";

export type ChannelKind = Schema<"ChannelKind">;

interface KindInfo {
  icon: Icon;
  /** Its member of `ChannelConfigInput`. */
  member:
    | "email"
    | "slack"
    | "teams"
    | "discord"
    | "telegram"
    | "googleChat"
    | "webhook"
    | "slackBot"
    | "pagerDuty"
    | "ntfy";
  /** For a kind that needs only an address: an example, and the hosts of the service. */
  address?: { example: string; hosts?: RegExp };
}

export const kinds: Record<ChannelKind, KindInfo> = {
  EMAIL: { icon: IconMail, member: "email" },
  SLACK: {
    icon: IconBrandSlack,
    member: "slack",
    address: { example: "https://hooks.slack.com/services/…", hosts: /^hooks\.slack\.com$/ },
  },
  SLACK_BOT: { icon: IconBrandSlack, member: "slackBot" },
  TEAMS: {
    icon: IconBrandTeams,
    member: "teams",
    address: { example: "https://….api.powerplatform.com/…", hosts: /\.(api\.powerplatform|webhook\.office)\.com$/ },
  },
  DISCORD: {
    icon: IconBrandDiscord,
    member: "discord",
    address: { example: "https://discord.com/api/webhooks/…", hosts: /(^|\.)discord(app)?\.com$/ },
  },
  TELEGRAM: { icon: IconBrandTelegram, member: "telegram" },
  GOOGLE_CHAT: {
    icon: IconBrandGoogle,
    member: "googleChat",
    address: { example: "https://chat.googleapis.com/v1/spaces/…", hosts: /^chat\.googleapis\.com$/ },
  },
  PAGERDUTY: { icon: IconUrgent, member: "pagerDuty" },
  NTFY: { icon: IconBellRinging, member: "ntfy" },
  WEBHOOK: { icon: IconWebhook, member: "webhook", address: { example: "https://example.com/hooks/belfry" } },
};

export const allKinds = Object.keys(kinds) as ChannelKind[];

/** The kind whose service an address belongs to, if any. */
export function kindAt(address: string): ChannelKind | undefined {
  const host = URL.canParse(address) ? new URL(address).hostname : "";
  return allKinds.find((kind) => kinds[kind].address?.hosts?.test(host));
}
