import { Select, SimpleGrid, TextInput } from "@mantine/core";
import { useTranslation } from "react-i18next";
import type { Schema } from "@/api/graphql";
import { allKinds, type ChannelKind, kindAt, kinds } from "@/features/channels/kinds";
import type { FieldErrors } from "@/lib/errors";

export type Draft = Schema<"NotificationInput">;
export type ChannelChoice = { id: string; name: string; kind: ChannelKind };

export interface DraftProps {
  draft: Draft;
  onChange(patch: Partial<Draft>): void;
  channels: readonly ChannelChoice[];
  /** The host of the direct address that is stored, and stays unless a new one is typed. */
  storedHost?: string;
  /** By the notification's own field names. */
  errors: FieldErrors;
}

const direct = "direct";
const occasions = ["ALWAYS", "SUCCESS", "FAILURE", "CHANGE"] as const;

/** Where a notification goes, and when. */
export function DestinationFields({ draft, onChange, channels, storedHost, errors }: DraftProps) {
  const { t } = useTranslation(["notifications", "channels"]);
  const kindName = (kind: ChannelKind) => t(`channels:kind.${kind}`);
  const groups = allKinds
    .map((kind) => ({
      group: kindName(kind),
      items: channels.filter((channel) => channel.kind === kind).map(({ id, name }) => ({ value: id, label: name })),
    }))
    .filter(({ items }) => items.length > 0);

  return (
    <SimpleGrid cols={{ base: 1, xs: 2 }} spacing="sm">
      <Select
        label={t("sendTo")}
        data={[...groups, { group: t("other"), items: [{ value: direct, label: t("direct") }] }]}
        value={draft.channelId ?? direct}
        onChange={(value) => value && onChange({ channelId: value === direct ? null : value, url: null })}
        error={errors.channelId}
      />
      <Select
        label={t("when.label")}
        data={occasions.map((value) => ({ value, label: t(`when.${value}`) }))}
        value={draft.when ?? "ALWAYS"}
        onChange={(when) => when && onChange({ when })}
      />
      {!draft.channelId && (
        <>
          <TextInput
            label={t("url")}
            autoComplete="off"
            required={!storedHost}
            placeholder={storedHost ? t("channels:keptAt", { host: storedHost }) : "https://…"}
            value={draft.url ?? ""}
            onChange={({ currentTarget: { value } }) =>
              onChange({ url: value || null, kind: kindAt(value) ?? draft.kind })
            }
            error={errors.url}
          />
          <Select
            label={t("format")}
            data={allKinds.filter((kind) => kinds[kind].address).map((value) => ({ value, label: kindName(value) }))}
            value={draft.kind ?? "WEBHOOK"}
            onChange={(kind) => kind && onChange({ kind })}
            error={errors.kind}
          />
        </>
      )}
    </SimpleGrid>
  );
}

export function kindOf(draft: Draft, channels: readonly ChannelChoice[]): ChannelKind {
  return channels.find(({ id }) => id === draft.channelId)?.kind ?? draft.kind ?? "WEBHOOK";
}
