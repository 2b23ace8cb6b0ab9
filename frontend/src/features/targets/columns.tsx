import { useTranslation } from "react-i18next";
import type { Column } from "@/ui/DataTable";
import { RelativeTime } from "@/ui/RelativeTime";

/** Who owns a flow or a dashboard, and when it changed. */
export function useTargetColumns<Row extends { owner: { name: string }; updatedAt: string }>(): Column<Row>[] {
  const { t } = useTranslation("targets");
  return [
    { header: t("owner"), visibleFrom: "sm", width: 200, cell: (row) => row.owner.name },
    { header: t("changed"), visibleFrom: "sm", width: 170, cell: (row) => <RelativeTime time={row.updatedAt} /> },
  ];
}
