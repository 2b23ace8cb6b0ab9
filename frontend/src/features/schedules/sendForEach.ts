import { t } from "i18next";
import type { CombinedError, OperationResult } from "urql";
import { refresh } from "@/api/client";
import type { Named } from "@/lib/options";
import { notifyError, notifySuccess } from "@/ui/notify";

/** The context of each mutation that `sendForEach` sends. It refreshes the page once, after the last. */
export const withoutRefresh = { refresh: false };

const mostNames = 5;

/**
 * Sends a mutation for each item, one after the other. It goes on past a refusal, and names the refused items at the end.
 * `successMessage` gets the number that worked. Resolves to whether all worked.
 */
export async function sendForEach<Item extends Named>(
  items: Item[],
  send: (item: Item) => PromiseLike<Pick<OperationResult, "error"> | undefined>,
  successMessage?: (count: number) => string,
) {
  const refusedNames: string[] = [];
  let firstError: CombinedError | undefined;
  let skipped = 0;
  for (const item of items) {
    const result = await send(item);
    if (!result) {
      // The user was warned, and backed out.
      skipped++;
      continue;
    }
    const { error } = result;
    if (!error) continue;
    refusedNames.push(item.name);
    firstError ??= error;
  }
  refresh();

  const succeeded = items.length - refusedNames.length - skipped;
  if (successMessage && succeeded > 0) notifySuccess(successMessage(succeeded));
  if (!firstError) return skipped === 0;

  let names = refusedNames.slice(0, mostNames).join(", ");
  if (refusedNames.length > mostNames) names += ", …";
  const title = items.length > 1 ? t("schedules:done.refused", { names }) : undefined;
  notifyError(firstError, title);
  return false;
}
