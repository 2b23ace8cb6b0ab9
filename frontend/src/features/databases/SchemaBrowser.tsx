import { Alert, Badge, Box, Button, Group, Stack, Text } from "@mantine/core";
import { IconNotes, IconTable } from "@tabler/icons-react";
import { type ReactNode, useMemo, useState } from "react";
import { useTranslation } from "react-i18next";
import { DataTable } from "@/ui/DataTable";
import { EmptyState } from "@/ui/EmptyState";
import { IconButton } from "@/ui/IconButton";
import { ChooseTablesDialog } from "./ChooseTablesDialog";
import { ColumnLine } from "./ColumnLine";
import { type Catalog, type Column, type DatabaseSchema, isAbout, isOnColumn, type Note, type Table } from "./catalog";
import { NotesDialog } from "./NotesDialog";
import { useSearch } from "./useSearch";

interface SchemaBrowserProps {
  schema: DatabaseSchema;
  catalog: Catalog;
  canEdit: boolean;
  /** Further buttons of a table's row. */
  actions(table: Table): ReactNode;
}

/** A database's tables with their keys, comments and notes, and which of them models are shown. */
export function SchemaBrowser({ schema, catalog, canEdit, actions }: SchemaBrowserProps) {
  const { t } = useTranslation("databases");
  const { tables } = schema;
  const { field, shown, showMore } = useSearch(tables, t("catalog.findTable"));
  const [choosing, setChoosing] = useState(false);
  const [noted, setNoted] = useState<Table>();
  if (tables.length === 0) return <EmptyState plain icon={IconTable} title={t("noTables")} />;

  const chosen = tables.filter((table) => table.chosen).length;
  return (
    <Stack gap="sm">
      {schema.cut && <Alert color="orange">{t("catalog.cut")}</Alert>}
      <Group justify="space-between" gap="xs">
        <Text size="sm" c={chosen === 0 ? "red" : "dimmed"}>
          {t("catalog.shown", { chosen, total: tables.length })}{" "}
          {schema.timeZone && t("catalog.zone", { zone: schema.timeZone })}
        </Text>
        {canEdit && (
          <Button size="xs" variant="default" onClick={() => setChoosing(true)}>
            {t("catalog.choose")}
          </Button>
        )}
      </Group>
      {field}
      <DataTable
        plain
        label={t("tables")}
        rows={shown.map((table) => ({ id: table.name, table }))}
        empty={<EmptyState plain icon={IconTable} title={t("catalog.noMatch")} />}
        onMore={showMore}
        columns={[
          { header: t("name"), width: "22%", cell: ({ table }) => <TableName table={table} /> },
          { header: t("columns"), cell: ({ table }) => <Contents table={table} all={tables} notes={catalog.notes} /> },
        ]}
        actions={({ table }) => (
          <>
            {canEdit && (
              <IconButton
                icon={IconNotes}
                label={t("catalog.notesOn", { name: table.name })}
                onClick={() => setNoted(table)}
              />
            )}
            {actions(table)}
          </>
        )}
      />
      {choosing && <ChooseTablesDialog catalog={catalog} tables={tables} onClose={() => setChoosing(false)} />}
      {noted && <NotesDialog catalog={catalog} table={noted} all={tables} onClose={() => setNoted(undefined)} />}
    </Stack>
  );
}

function TableName({ table }: { table: Table }) {
  const { t } = useTranslation("databases");
  const facts = [table.view && t("catalog.view"), table.rows && t("catalog.aboutRows", { count: table.rows })];
  return (
    <Box miw={96} style={{ overflowWrap: "anywhere" }}>
      <Text size="sm" fw={550}>
        {table.name}
      </Text>
      <Text size="xs" c="dimmed">
        {facts.filter(Boolean).join(" · ")}
      </Text>
      {!table.chosen && (
        <Badge size="sm" color="gray" variant="light">
          {t("catalog.hidden")}
        </Badge>
      )}
    </Box>
  );
}

/** Columns of which something is said have a line each. The others share lines. */
function Contents({ table, all, notes }: { table: Table; all: Table[]; notes: Note[] }) {
  const own = useMemo(() => notes.filter(isAbout(table, all)), [table, all, notes]);
  const notesOn = (column: string | null) => own.filter((note) => isOnColumn(note, column));
  const isExplained = (column: Column) => column.comment || column.values || notesOn(column.name).length > 0;
  return (
    <Stack gap={2} style={{ overflowWrap: "anywhere" }}>
      <div>
        <Meaning comment={table.comment} notes={notesOn(null)} />
      </div>
      <Group gap="2px 14px">
        {table.columns.map((column) => (
          <Box key={column.name} w={isExplained(column) ? "100%" : undefined} lh="xs">
            <ColumnLine column={column} />{" "}
            <Meaning
              comment={[column.comment, column.values].filter(Boolean).join(" · ")}
              notes={notesOn(column.name)}
            />
          </Box>
        ))}
      </Group>
    </Stack>
  );
}

/** The database's own comment, and the owner's notes, which stand out. */
function Meaning({ comment, notes }: { comment: string; notes: Note[] }) {
  return (
    <Text span size="xs">
      {comment}{" "}
      <Text span inherit c="var(--mantine-color-anchor)" fw={550}>
        {notes.map(({ text }) => text).join(" ")}
      </Text>
    </Text>
  );
}
