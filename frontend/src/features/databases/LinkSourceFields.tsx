import { NativeSelect, Select, SimpleGrid, TextInput } from "@mantine/core";
import type { UseFormReturnType } from "@mantine/form";
import { useDebouncedValue } from "@mantine/hooks";
import { type ReactNode, useState } from "react";
import { useTranslation } from "react-i18next";
import { useQuery } from "urql";
import { graphql } from "@/api/graphql";
import { HeaderFields } from "@/features/http/HeaderFields";
import { distinctOptions } from "@/lib/options";
import type { LinkValues } from "./link";

const Writers = graphql(`
  query SchedulesThatWriteFiles($search: String, $chosen: ID!) {
    schedules(first: 20, filter: { search: $search }, order: NAME) { nodes { id name } }
    schedule(id: $chosen) { id name }
  }
`);

interface LinkSourceFieldsProps {
  form: UseFormReturnType<LinkValues>;
  errorAt(path: string): ReactNode;
}

/** Where a linked table comes from. */
export function LinkSourceFields({ form, errorAt }: LinkSourceFieldsProps) {
  const { t } = useTranslation("databases");
  return (
    <>
      <NativeSelect
        label={t("link.source")}
        data={[
          { value: "address", label: t("link.address") },
          { value: "script", label: t("link.script") },
        ]}
        {...form.getInputProps("kind")}
      />
      {form.values.kind === "script" ? (
        <ScriptFileFields form={form} errorAt={errorAt} />
      ) : (
        <>
          <TextInput
            label={t("url")}
            description={t("link.urlHint")}
            placeholder="https://docs.google.com/spreadsheets/d/…"
            {...form.getInputProps("url")}
            error={errorAt("url")}
          />
          <HeaderFields
            headers={form.values.headers}
            onChange={(headers) => form.setFieldValue("headers", headers)}
            errorAt={errorAt}
          />
        </>
      )}
    </>
  );
}

function ScriptFileFields({ form, errorAt }: LinkSourceFieldsProps) {
  const { t } = useTranslation("databases");
  const { scheduleId } = form.values;
  const [typed, setTyped] = useState("");
  const [search] = useDebouncedValue(typed, 200);
  const [{ data }] = useQuery({ query: Writers, variables: { search, chosen: scheduleId } });
  return (
    <SimpleGrid cols={{ base: 1, xs: 2 }}>
      <Select
        searchable
        label={t("link.schedule")}
        value={scheduleId || null}
        data={distinctOptions(data?.schedule ? [data.schedule] : [], data?.schedules.nodes)}
        onSearchChange={setTyped}
        onChange={(id) => form.setFieldValue("scheduleId", id ?? "")}
        error={errorAt("scheduleId") || errorAt("url")}
      />
      <TextInput
        label={t("link.file")}
        placeholder="orders.csv"
        {...form.getInputProps("file")}
        error={errorAt("file")}
      />
    </SimpleGrid>
  );
}
