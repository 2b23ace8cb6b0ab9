import { NativeSelect, Paper, SimpleGrid, Stack, Switch, TagsInput, Textarea } from "@mantine/core";
import type { ReactNode } from "react";
import { useTranslation } from "react-i18next";
import { useQuery } from "urql";
import { ScheduleTags } from "@/features/schedules/queries";
import { errorUnder, type FieldErrors } from "@/lib/errors";
import { oneOf } from "@/lib/search";
import { Disclosure } from "@/ui/Disclosure";
import { DurationInput } from "@/ui/DurationInput";
import { NumberField } from "@/ui/NumberField";
import type { Draft, DraftProps } from "./draft";

const overlaps = ["SKIP", "QUEUE", "REPLACE", "ALLOW"] as const;
const catchUps = ["LATEST", "NONE", "ALL"] as const;

interface OptionsSectionProps extends DraftProps {
  errors: FieldErrors;
  /** The fields of other subjects, and the input fields that they hold. */
  children: ReactNode;
  sectionFields: string[];
}

export function OptionsSection({ draft, onChange, errors, children, sectionFields }: OptionsSectionProps) {
  const { t } = useTranslation(["editor", "schedules"]);
  const [{ data }] = useQuery({ query: ScheduleTags });
  const policy = draft.policy ?? {};
  const set = (patch: Draft["policy"]) => onChange({ policy: patch });
  const count = (field: "maxRetries" | "deadLetterAfter") => ({
    min: 0,
    whole: true,
    value: policy[field] ?? "",
    onChange: (value: string | number) => set({ [field]: value === "" ? null : Number(value) }),
    error: errors[`policy.${field}`],
  });

  return (
    <Paper withBorder px={{ base: "md", sm: "lg" }} py="md">
      <Disclosure
        title={t("options.title")}
        hint={t("options.hint")}
        reveal={["description", "tags", "policy", ...sectionFields].some((path) => errorUnder(errors, path))}
      >
        <Stack gap="md">
          <SimpleGrid cols={{ base: 1, sm: 2 }} spacing="lg" verticalSpacing="sm">
            <Textarea
              autosize
              maxRows={8}
              label={t("description")}
              value={draft.description ?? ""}
              onChange={(event) => onChange({ description: event.currentTarget.value })}
              error={errors.description}
            />
            <TagsInput
              label={t("schedules:fact.tags")}
              data={data?.scheduleTags}
              limit={20}
              value={draft.tags ?? []}
              onChange={(tags) => onChange({ tags })}
              error={errorUnder(errors, "tags")}
            />
            <NativeSelect
              label={t("schedules:policy.overlap")}
              description={t("options.overlapHelp")}
              value={policy.overlap ?? ""}
              data={overlaps.map((value) => ({ value, label: t(`schedules:overlap.${value}`) }))}
              onChange={(event) => set({ overlap: oneOf(event.currentTarget.value, overlaps) })}
            />
            <NativeSelect
              label={t("schedules:policy.catchUp")}
              description={t("options.catchUpHelp")}
              value={policy.catchUp ?? ""}
              data={catchUps.map((value) => ({ value, label: t(`schedules:catchUp.${value}`) }))}
              onChange={(event) => set({ catchUp: oneOf(event.currentTarget.value, catchUps) })}
            />
            <NumberField
              label={t("schedules:policy.maxRetries")}
              description={t("options.retriesHelp")}
              {...count("maxRetries")}
            />
            <DurationInput
              label={t("options.retryDelay")}
              description={t("options.retryDelayHelp")}
              value={policy.retryDelay}
              onChange={(retryDelay) => set({ retryDelay })}
              error={errors["policy.retryDelay"]}
            />
            <DurationInput
              label={t("schedules:policy.timeout")}
              description={t("options.timeoutHelp")}
              value={policy.timeout}
              onChange={(timeout) => set({ timeout })}
              error={errors["policy.timeout"]}
            />
            <NumberField
              label={t("options.deadLetter")}
              description={t("options.deadLetterHelp")}
              {...count("deadLetterAfter")}
            />
          </SimpleGrid>
          <Switch
            label={t("options.autoResume")}
            description={t("options.autoResumeHelp")}
            checked={policy.autoResume ?? true}
            disabled={policy.deadLetterAfter === 0}
            onChange={(event) => set({ autoResume: event.currentTarget.checked })}
          />
          {children}
        </Stack>
      </Disclosure>
    </Paper>
  );
}
