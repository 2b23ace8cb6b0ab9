import { NativeSelect, Select, Stack, Switch } from "@mantine/core";
import { useDebouncedValue } from "@mantine/hooks";
import { useState } from "react";
import { useTranslation } from "react-i18next";
import { useQuery } from "urql";
import { graphql } from "@/api/graphql";
import { useViewer } from "@/api/viewer";
import { ScheduleTags } from "@/features/schedules/queries";
import { distinctOptions } from "@/lib/options";
import { oneOf } from "@/lib/search";
import { orders, sources, states } from "../search";
import { useSchedulerSearch } from "../useSchedulerSearch";

const Owners = graphql(`
  query ScheduleOwners($search: String!, $chosen: ID!, $any: Boolean!) {
    principals(search: $search, kinds: [USER]) { id name }
    user(id: $chosen) @skip(if: $any) { id name }
  }
`);

export default function Filters() {
  const { t } = useTranslation("schedules");
  const [search, change] = useSchedulerSearch();
  const [{ data }] = useQuery({ query: ScheduleTags });
  const all = { value: "", label: t("filter.all") };
  const tags = [...new Set([...(data?.scheduleTags ?? []), ...(search.tag ? [search.tag] : [])])];
  // A counter stands in for these filters; they keep their values and come back without it.
  const disabled = Boolean(search.only);

  return (
    <Stack gap="sm">
      <NativeSelect
        autoFocus
        disabled={disabled}
        label={t("filter.state")}
        value={search.state ?? ""}
        onChange={(event) => change({ state: oneOf(event.currentTarget.value, states) })}
        data={[all, ...states.map((value) => ({ value, label: t(`status.${value}`) }))]}
      />
      <NativeSelect
        disabled={disabled}
        label={t("filter.source")}
        value={search.source ?? ""}
        onChange={(event) => change({ source: oneOf(event.currentTarget.value, sources) })}
        data={[all, ...sources.map((value) => ({ value, label: t(`source.${value}`) }))]}
      />
      <OwnerSelect disabled={disabled} value={search.owner} onChange={(owner) => change({ owner })} />
      <NativeSelect
        disabled={disabled}
        label={t("filter.tag")}
        value={search.tag ?? ""}
        onChange={(event) => change({ tag: event.currentTarget.value || undefined })}
        data={[all, ...tags]}
      />
      <NativeSelect
        label={t("filter.order")}
        value={search.order ?? "CREATED"}
        onChange={(event) => change({ order: oneOf(event.currentTarget.value, orders) })}
        data={orders.map((value) => ({ value, label: t(`order.${value}`) }))}
      />
      <Switch
        disabled={disabled}
        label={t("filter.infrastructure")}
        checked={search.infrastructure ?? false}
        onChange={(event) => change({ infrastructure: event.currentTarget.checked || undefined })}
      />
      <Switch
        label={t("filter.notRunnable")}
        checked={search.only === "notRunnable"}
        onChange={(event) => change({ only: event.currentTarget.checked ? "notRunnable" : undefined })}
      />
    </Stack>
  );
}

interface OwnerSelectProps {
  value?: string;
  disabled: boolean;
  onChange(id: string | undefined): void;
}

function OwnerSelect({ value, disabled, onChange }: OwnerSelectProps) {
  const { t } = useTranslation("schedules");
  const viewer = useViewer();
  const [typed, setTyped] = useState("");
  const [search] = useDebouncedValue(typed, 200);
  const [{ data }] = useQuery({ query: Owners, variables: { search, chosen: value ?? "", any: !value } });
  const people = distinctOptions([viewer], data?.user ? [data.user] : [], data?.principals);
  return (
    <Select
      searchable
      clearable
      disabled={disabled}
      label={t("owner")}
      placeholder={t("filter.anyone")}
      value={value ?? null}
      onChange={(id) => onChange(id ?? undefined)}
      onSearchChange={setTyped}
      data={people}
      comboboxProps={{ withinPortal: false }}
    />
  );
}
