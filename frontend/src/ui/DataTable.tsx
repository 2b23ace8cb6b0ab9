import { Box, Button, Group, type MantineBreakpoint, Paper, Table, Text, VisuallyHidden } from "@mantine/core";
import type { ReactNode } from "react";
import { useTranslation } from "react-i18next";

export interface Column<Row> {
  header: string;
  cell(row: Row): ReactNode;
  width?: number | string;
  align?: "right";
  /** Lesser columns go first on a narrow screen. */
  visibleFrom?: MantineBreakpoint;
}

interface DataTableProps<Row> {
  /** The table's name for screen readers. */
  label: string;
  rows: readonly Row[];
  columns: Column<Row>[];
  /** Buttons at the end of a row. */
  actions?(row: Row): ReactNode;
  /** Shown in place of a table with no rows: an EmptyState. */
  empty?: ReactNode;
  /** When given, a "Show more" button stands under the table. */
  onMore?: () => void;
  /** Without a frame, for use inside a Section. */
  plain?: boolean;
}

export function DataTable<Row extends { id: string }>({
  label,
  rows,
  columns,
  actions,
  empty,
  onMore,
  plain,
}: DataTableProps<Row>) {
  const { t } = useTranslation();
  if (rows.length === 0 && empty) return empty;
  return (
    <Paper withBorder={!plain} style={{ overflowX: "auto" }} pos="relative">
      <Table aria-label={label} highlightOnHover>
        <Table.Thead>
          <Table.Tr>
            {columns.map(({ header, width, align, visibleFrom }) => (
              <Table.Th key={header} w={width} ta={align} visibleFrom={visibleFrom}>
                {header}
              </Table.Th>
            ))}
            {actions && (
              <Table.Th w={1}>
                <VisuallyHidden>{t("actions")}</VisuallyHidden>
              </Table.Th>
            )}
          </Table.Tr>
        </Table.Thead>
        <Table.Tbody>
          {rows.map((row) => (
            <Table.Tr key={row.id}>
              {columns.map(({ header, cell, align, visibleFrom }) => (
                <Table.Td key={header} ta={align} visibleFrom={visibleFrom}>
                  {cell(row)}
                </Table.Td>
              ))}
              {actions && (
                <Table.Td>
                  <Group gap={4} justify="flex-end" wrap="nowrap">
                    {actions(row)}
                  </Group>
                </Table.Td>
              )}
            </Table.Tr>
          ))}
        </Table.Tbody>
      </Table>
      {onMore && (
        <Button variant="subtle" fullWidth radius={0} onClick={onMore}>
          {t("showMore")}
        </Button>
      )}
    </Paper>
  );
}

/** A row's first cell: the name, with muted detail under it. */
export function NameCell({ name, detail, lines = 2 }: { name: ReactNode; detail?: ReactNode; lines?: number }) {
  return (
    <Box miw={96} style={{ overflowWrap: "anywhere" }}>
      <Text component="div" size="sm" fw={550} lineClamp={lines}>
        {name}
      </Text>
      {detail && (
        <Text component="div" size="xs" c="dimmed" lineClamp={1}>
          {detail}
        </Text>
      )}
    </Box>
  );
}
