import { Text } from "@mantine/core";
import { useTranslation } from "react-i18next";
import type { Column } from "./catalog";

/** A column's name, with its type and its keys. */
export function ColumnLine({ column }: { column: Column }) {
  const { t } = useTranslation("databases");
  return (
    <Text span fz="xs" ff="monospace">
      {column.name}{" "}
      <Text span inherit c="dimmed">
        {column.type.toLowerCase()}
        {column.primaryKey && ` · ${t("catalog.key")}`}
        {column.references && ` → ${column.references}`}
      </Text>
    </Text>
  );
}
