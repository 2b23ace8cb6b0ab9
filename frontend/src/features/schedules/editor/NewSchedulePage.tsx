import { useTranslation } from "react-i18next";
import { Page } from "@/ui/Page";

export function NewSchedulePage() {
  const { t } = useTranslation("slots");
  return <Page title={t("scheduler.schedules")} />;
}
