import { notifications } from "@mantine/notifications";
import type { CombinedError } from "@urql/core";
import { t } from "i18next";
import { errorCode, errorMessage } from "@/lib/errors";

export function notifySuccess(message: string) {
  notifications.show({ message, color: "green", role: "status", closeButtonProps: { "aria-label": t("close") } });
}

export function errorTitle(error: CombinedError): string {
  return t(`error.${errorCode(error)}`, t("error.INTERNAL"));
}

export function notifyError(error: CombinedError, title = errorTitle(error)) {
  notifications.show({
    title,
    message: errorMessage(error) || t("error.tryAgain"),
    color: "red",
    autoClose: 10_000,
    closeButtonProps: { "aria-label": t("close") },
  });
}

/** Names the schedules that a saved edit stops, when the mutation's answer has any. */
export function notifyStopped(answer: unknown) {
  const saved: ({ stoppedSchedules?: { name: string; ownerName: string }[] } | null)[] = Object.values(answer ?? {});
  const stopped = saved.flatMap((thing) => thing?.stoppedSchedules ?? []);
  if (stopped.length === 0) return;
  notifications.show({
    title: t("stoppedUntilApproved"),
    message: stopped.map(({ name, ownerName }) => `${name} (${ownerName})`).join(", "),
    color: "orange",
    autoClose: false,
    closeButtonProps: { "aria-label": t("close") },
  });
}
