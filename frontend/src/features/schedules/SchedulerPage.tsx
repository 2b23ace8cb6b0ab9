import { useTranslation } from "react-i18next";
import { Page } from "@/ui/Page";

export function SchedulerPage() {
  const { t } = useTranslation("slots");
  return <Page title={t("scheduler.schedules")} />;
}
