import { useTranslation } from "react-i18next";
import type { Schema } from "@/api/graphql";

/** "Low (agent)": a level of effort, and what set it. */
export function useEffortInWords() {
  const { t } = useTranslation(["agents", "providers"]);
  return ({ level, source }: { level: Schema<"Effort">; source: Schema<"EffortSource"> }) =>
    `${t(`providers:effort.${level}`)} (${t(`effort.source.${source}`)})`;
}
