import { NativeSelect, SimpleGrid, TextInput } from "@mantine/core";
import { useDidUpdate } from "@mantine/hooks";
import type { ReactNode } from "react";
import { useState } from "react";
import { useTranslation } from "react-i18next";
import { NumberField } from "@/ui/NumberField";
import { monospaceInput } from "@/ui/styles";
import {
  boundOf,
  type Comparison,
  comparesSize,
  comparisons,
  conditionOf,
  type Measure,
  measuresOf,
  type Threshold,
  thresholdOf,
} from "./threshold";
import type { SourceKind } from "./values";

interface ConditionFieldsProps {
  kind: Exclude<SourceKind, "heartbeat">;
  hasSelector: boolean;
  condition: string;
  onChange(condition: string): void;
  error?: ReactNode;
}

/** When a watch speaks: of any news, at a threshold on one measure, or when an expression holds. */
type Occasion = "news" | Measure | "expression";

const examples = { sql: "rows[0].n > 20", http: 'body.status != "ok"', feed: "count == 0", mailbox: "count == 0" };
const emptyThreshold: Threshold = { measure: "field", field: "", comparison: "above", bound: "" };

export function ConditionFields({ kind, hasSelector, condition, onChange, error }: ConditionFieldsProps) {
  const { t } = useTranslation("watches");
  const [stored] = useState(() => thresholdOf(kind, condition, hasSelector));
  const [threshold, setThreshold] = useState(stored ?? emptyThreshold);
  const [occasion, setOccasion] = useState<Occasion>(stored?.measure ?? (condition ? "expression" : "news"));

  function changeThreshold(change: Partial<Threshold>) {
    const next = { ...threshold, ...change };
    setThreshold(next);
    onChange(conditionOf(kind, next));
  }

  function choose(next: Occasion) {
    setOccasion(next);
    if (next === "news") onChange("");
    else if (next !== "expression") changeThreshold({ ...thresholdOf(kind, condition, hasSelector), measure: next });
    else if (occasion !== "news" && threshold.bound === "") onChange("");
  }

  useDidUpdate(() => {
    if (occasion === "field" || occasion === "match") choose(hasSelector ? "match" : "field");
  }, [hasSelector]);

  const occasions: Occasion[] = ["news", ...measuresOf(kind, hasSelector), "expression"];
  return (
    <>
      <NativeSelect
        label={t("occasion.label")}
        data={occasions.map((value) => ({ value, label: t(`occasion.${value}`) }))}
        value={occasion}
        onChange={(event) => choose(event.currentTarget.value as Occasion)}
      />
      {occasion === "expression" && (
        <TextInput
          label={t("condition")}
          description={t(`reads.${kind}`)}
          placeholder={examples[kind]}
          styles={monospaceInput}
          required
          withAsterisk={false}
          value={condition}
          onChange={(event) => onChange(event.currentTarget.value)}
          error={error}
        />
      )}
      {occasion !== "news" && occasion !== "expression" && (
        <ThresholdFields kind={kind} threshold={threshold} onChange={changeThreshold} error={error} />
      )}
    </>
  );
}

interface ThresholdFieldsProps extends Pick<ConditionFieldsProps, "kind" | "error"> {
  threshold: Threshold;
  onChange(change: Partial<Threshold>): void;
}

function ThresholdFields({ kind, threshold, onChange, error }: ThresholdFieldsProps) {
  const { t, i18n } = useTranslation("watches");
  const [typed, setTyped] = useState("");
  const { measure, field, comparison, bound } = threshold;
  const boundField = { label: t("bound"), required: true, withAsterisk: false, value: bound, error };

  function type(text: string) {
    setTyped(text);
    onChange({ bound: boundOf(text, i18n.language) });
  }

  function compareBy(next: Comparison) {
    const fits = !comparesSize(next) || !Number.isNaN(Number(bound));
    onChange({ comparison: next, bound: fits ? bound : "" });
  }

  return (
    <SimpleGrid cols={{ base: 1, xs: measure === "field" ? 3 : 2 }} spacing="sm">
      {measure === "field" && (
        <TextInput
          label={t(kind === "sql" ? "column" : "answerField")}
          placeholder={kind === "sql" ? "refunds" : "queue.length"}
          required
          withAsterisk={false}
          value={field}
          onChange={(event) => onChange({ field: event.currentTarget.value })}
        />
      )}
      <NativeSelect
        label={t("comparison.label")}
        data={(Object.keys(comparisons) as Comparison[]).map((value) => ({ value, label: t(`comparison.${value}`) }))}
        value={comparison}
        onChange={(event) => compareBy(event.currentTarget.value as Comparison)}
      />
      {comparesSize(comparison) || measure === "count" || measure === "status" ? (
        <NumberField {...boundField} min={-Infinity} onChange={(number) => onChange({ bound: inFull(number) })} />
      ) : (
        <TextInput
          {...boundField}
          value={boundOf(typed, i18n.language) === bound ? typed : bound}
          onChange={(event) => type(event.currentTarget.value)}
        />
      )}
    </SimpleGrid>
  );
}

/** Writes a number with no exponent and no grouping. */
function inFull(number: number | ""): string {
  return number.toLocaleString("en", { useGrouping: false, maximumFractionDigits: 20 });
}
