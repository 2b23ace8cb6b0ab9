import { Button } from "@mantine/core";
import { IconAlertTriangle, IconMapPinOff } from "@tabler/icons-react";
import { useTranslation } from "react-i18next";
import { EmptyState } from "./EmptyState";
import { ButtonLink } from "./links";

export function NotFound() {
  const { t } = useTranslation();
  return (
    <EmptyState
      icon={IconMapPinOff}
      title={t("notFound.title")}
      description={t("notFound.description")}
      action={
        <ButtonLink to="/scheduler" variant="default">
          {t("notFound.action")}
        </ButtonLink>
      }
    />
  );
}

/** Mostly seen after an upgrade, when the page asks for a script that the server no longer has. */
export function Crashed() {
  const { t } = useTranslation();
  return (
    <EmptyState
      icon={IconAlertTriangle}
      title={t("crashed.title")}
      description={t("crashed.description")}
      action={<Button onClick={() => location.reload()}>{t("crashed.action")}</Button>}
    />
  );
}
