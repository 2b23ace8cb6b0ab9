import { useTranslation } from "react-i18next";
import { useMoney } from "@/features/usage/useMoney";
import { formatNumber } from "@/lib/format";
import type { Run } from "./queries";

/** The tokens of a run, and their cost in the installation's currency. */
export function RunUsage({ usage }: { usage: NonNullable<Run["usage"]> }) {
  const { t } = useTranslation("runs");
  const { money } = useMoney();
  const tokens = t("tokens", { input: formatNumber(usage.inputTokens), output: formatNumber(usage.outputTokens) });
  return usage.cost > 0 ? `${tokens} · ${money(usage.cost)}` : tokens;
}
