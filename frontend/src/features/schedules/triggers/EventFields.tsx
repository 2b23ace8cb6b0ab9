import { NativeSelect, Select, TextInput } from "@mantine/core";
import { useDebouncedValue } from "@mantine/hooks";
import { useState } from "react";
import { useTranslation } from "react-i18next";
import { useQuery } from "urql";
import { graphql } from "@/api/graphql";
import { distinctOptions } from "@/lib/options";
import type { WhenProps } from "./when";

const Followable = graphql(`
  query FollowableSchedules($search: String, $chosen: ID!) {
    schedules(first: 20, filter: { search: $search }, order: NAME) {
      nodes { id name }
    }
    schedule(id: $chosen) { id name }
  }
`);

/** Belfry's own events are `run.completed` and `run.failed`, with `:ID` for the runs of one schedule. */
export function EventFields({ when, onChange, error }: WhenProps) {
  const { t } = useTranslation("editor");
  const [, builtIn = "", followed = ""] = when.event.match(/^(run\.(?:completed|failed))(?::(.+))?$/) ?? [];
  const follow = (name: string, id: string | null) => onChange({ event: name && id ? `${name}:${id}` : name });
  const [typed, setTyped] = useState("");
  const [search] = useDebouncedValue(typed, 200);
  const [{ data }] = useQuery({ query: Followable, variables: { search, chosen: followed }, pause: !builtIn });
  const schedules = distinctOptions(data?.schedule ? [data.schedule] : [], data?.schedules.nodes);
  const isGone = followed && data && !schedules.some(({ value }) => value === followed);
  if (isGone) schedules.push({ value: followed, label: t("event.gone") });
  return (
    <>
      <NativeSelect
        label={t("event.kind")}
        value={builtIn}
        data={[
          { value: "", label: t("event.named") },
          { value: "run.completed", label: t("event.completed") },
          { value: "run.failed", label: t("event.failed") },
        ]}
        onChange={(event) => follow(event.currentTarget.value, followed)}
      />
      {builtIn ? (
        <Select
          searchable
          clearable
          label={t("event.schedule")}
          placeholder={t("event.anySchedule")}
          value={followed || null}
          data={schedules}
          onSearchChange={setTyped}
          onChange={(id) => follow(builtIn, id)}
          error={error}
        />
      ) : (
        <TextInput
          label={t("event.name")}
          description={t("event.nameHelp")}
          placeholder="order.created"
          value={when.event}
          onChange={(event) => onChange({ event: event.currentTarget.value })}
          error={error}
        />
      )}
    </>
  );
}
