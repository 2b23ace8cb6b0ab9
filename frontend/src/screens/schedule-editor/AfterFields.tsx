import { MultiSelect, SimpleGrid } from "@mantine/core";
import { useDebouncedValue } from "@mantine/hooks";
import { useState } from "react";
import { useTranslation } from "react-i18next";
import { useQuery } from "urql";
import { graphql } from "@/api/graphql";
import type { EditorSectionProps } from "@/features/schedules/editorSection";
import { distinctOptions } from "@/lib/options";
import { DurationInput } from "@/ui/DurationInput";

const Leaders = graphql(`
  query Leaders($search: String, $ids: [ID!], $any: Boolean!) {
    found: schedules(first: 20, filter: { search: $search }) { nodes { id name } }
    chosen: schedules(first: 20, filter: { ids: $ids }) @include(if: $any) { nodes { id name } }
  }
`);

/** The schedules that each tick waits for. */
export function AfterFields({ stored, input, onChange, errors }: EditorSectionProps) {
  const { t } = useTranslation("editor");
  const ids = input.afterScheduleIds ?? [];
  const [typed, setTyped] = useState("");
  const [search] = useDebouncedValue(typed, 200);
  const [{ data }] = useQuery({ query: Leaders, variables: { search, ids, any: ids.length > 0 } });
  const listed = [...(data?.chosen?.nodes ?? []), ...(data?.found.nodes ?? [])].filter(({ id }) => id !== stored?.id);
  // A chosen schedule has no name until the query answers.
  const unnamed = ids.map((id) => ({ id, name: "…" }));
  return (
    <SimpleGrid cols={{ base: 1, sm: ids.length > 0 ? 2 : 1 }} spacing="lg" verticalSpacing="sm">
      <MultiSelect
        label={t("field.afterScheduleIds")}
        description={t("options.afterHelp")}
        searchable
        hidePickedOptions
        searchValue={typed}
        onSearchChange={setTyped}
        data={distinctOptions(unnamed, listed)}
        value={ids}
        onChange={(afterScheduleIds) => onChange({ afterScheduleIds })}
        error={errors.afterScheduleIds}
      />
      {ids.length > 0 && (
        <DurationInput
          label={t("field.afterWindow")}
          description={t("options.afterWindowHelp")}
          placeholder={t("options.sameDay")}
          value={input.afterWindow || null}
          onChange={(window) => onChange({ afterWindow: window ?? 0 })}
          error={errors.afterWindow}
        />
      )}
    </SimpleGrid>
  );
}
