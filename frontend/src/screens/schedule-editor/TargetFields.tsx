import { Radio, Text } from "@mantine/core";
import { Suspense } from "react";
import { useTranslation } from "react-i18next";
import type { FieldErrors } from "@/lib/errors";
import { targetKinds, targetOf } from "@/screens/targetKinds";
import { Loading } from "@/ui/QueryState";
import type { Draft } from "./draft";
import classes from "./editor.module.css";
import type { KeptDraft } from "./useKeptDraft";

interface TargetFieldsProps {
  draft: Draft;
  errors: FieldErrors;
  scheduleId?: string;
  update: KeptDraft["update"];
}

export function TargetFields({ draft: { targetKind, targets }, errors, scheduleId, update }: TargetFieldsProps) {
  const { t } = useTranslation("editor");
  const current = targetOf(targetKind);
  return (
    <>
      <Radio.Group
        label={t("target.label")}
        value={targetKind}
        onChange={(value) => update({ targetKind: targetKinds.find(({ kind }) => kind === value)?.kind ?? targetKind })}
      >
        <div className={classes.kinds}>
          {targetKinds.map(({ kind, icon: Glyph }) => (
            <Radio.Card key={kind} value={kind} className={classes.kind}>
              <Glyph size={20} stroke={1.6} aria-hidden />
              {t(`targetKind.${kind}`)}
            </Radio.Card>
          ))}
        </div>
        <Text size="xs" c="dimmed" mt={6}>
          {t(`target.${targetKind}`)}
        </Text>
      </Radio.Group>
      <Suspense key={targetKind} fallback={<Loading rows={1} />}>
        {current && (
          <current.Form
            value={targets[targetKind] ?? null}
            onChange={(target) => update((draft) => ({ targets: { ...draft.targets, [targetKind]: target } }))}
            errors={errors}
            scheduleId={scheduleId}
          />
        )}
      </Suspense>
    </>
  );
}
