import { useBlocker } from "@tanstack/react-router";
import { useTranslation } from "react-i18next";
import { confirm } from "@/ui/ConfirmDialog";

/** Asks before a page with unsaved changes is left. */
export function useLeaveGuard(isDirty: () => boolean) {
  const { t } = useTranslation("targets");
  useBlocker({
    enableBeforeUnload: isDirty,
    shouldBlockFn: async () =>
      isDirty() && !(await confirm({ title: t("leaveTitle"), message: t("leaveMessage"), confirmLabel: t("discard") })),
  });
}
