import { notifications } from "@mantine/notifications";
import type { CombinedError } from "@urql/core";
import { t } from "i18next";
import { errorCode, errorMessage } from "@/lib/errors";

export function notifySuccess(message: string) {
  notifications.show({ message, color: "green", role: "status", closeButtonProps: { "aria-label": t("close") } });
}

export function errorTitle(error: CombinedError): string {
  return t([`error.${errorCode(error)}`, "error.INTERNAL"]);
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
