import { t } from "i18next";
import { formatMoney, formatNumber } from "@/lib/format";
import type { Run } from "./queries";

export function usageInWords({ inputTokens, outputTokens, cost }: NonNullable<Run["usage"]>): string {
  const tokens = t("runs:tokens", { input: formatNumber(inputTokens), output: formatNumber(outputTokens) });
  return cost > 0 ? `${tokens} · ${formatMoney(cost)}` : tokens;
}
