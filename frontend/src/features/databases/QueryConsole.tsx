import { Box, Button, Paper, Stack, Table, Text } from "@mantine/core";
import { IconPlayerPlay } from "@tabler/icons-react";
import { type ComponentType, useRef, useState } from "react";
import { useTranslation } from "react-i18next";
import type { OperationResult } from "urql";
import { client } from "@/api/client";
import { graphql, type ResultOf, type Schema } from "@/api/graphql";
import { errorMessage } from "@/lib/errors";
import { CodeEditor } from "@/ui/CodeEditor";
import { Section } from "@/ui/Section";

const QueryDatabase = graphql(`
  query QueryDatabase($id: ID!, $sql: String!) { queryDatabase(id: $id, sql: $sql) { columns rows truncated } }
`);

type Rows = ResultOf<typeof QueryDatabase>["queryDatabase"];

/** A statement that has been run, with the rows that it gave. */
export interface AnsweredQuery {
  databaseId: string;
  sql: string;
  rows: unknown[][];
}

/** A statement and its answer. It runs when asked to, and not again with the page's other queries. */
export function useConsole(id: string) {
  const [sql, setSql] = useState("");
  const [pending, setPending] = useState(false);
  const [result, setResult] = useState<OperationResult<{ queryDatabase: Rows }>>();
  const [answered, setAnswered] = useState("");
  const latest = useRef(0);

  async function run(statement: string) {
    const turn = ++latest.current;
    setSql(statement);
    setPending(true);
    const answer = await client.query(QueryDatabase, { id, sql: statement });
    if (turn !== latest.current) return;
    setResult(answer);
    setAnswered(statement);
    setPending(false);
  }
  return { id, sql, setSql, pending, result, answered, run };
}

interface QueryConsoleProps extends ReturnType<typeof useConsole> {
  kind: Schema<"DatabaseKind">;
  /** Stands under an answer, and offers what can be made of it. */
  NextSteps: ComponentType<AnsweredQuery>;
}

export function QueryConsole({ id, sql, setSql, pending, result, answered, run, kind, NextSteps }: QueryConsoleProps) {
  const { t } = useTranslation("databases");
  const rows = result?.data?.queryDatabase;
  return (
    <Section title={t("console.title")} description={t("console.hint")}>
      <Box
        onKeyDownCapture={(event) => {
          if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
          event.preventDefault();
          event.stopPropagation();
          void run(sql);
        }}
      >
        <CodeEditor
          label={t("console.sql")}
          language="sql"
          dialect={kind}
          minHeight={90}
          value={sql}
          onChange={setSql}
          error={result?.error && (errorMessage(result.error) || t("error.tryAgain"))}
        />
      </Box>
      <Button
        mr="auto"
        leftSection={<IconPlayerPlay size={16} aria-hidden />}
        loading={pending}
        onClick={() => run(sql)}
      >
        {t("console.run")}
      </Button>
      {rows && <Answer {...rows} />}
      {rows && sql === answered && <NextSteps databaseId={id} sql={answered} rows={cellsOf(rows.rows)} />}
    </Section>
  );
}

function cellsOf(rows: unknown): unknown[][] {
  return Array.isArray(rows) ? rows : [];
}

function Answer({ columns, rows, truncated }: Rows) {
  const { t } = useTranslation("databases");
  const cells = cellsOf(rows);
  const align = columns.map((_, column) =>
    cells.some((row) => typeof row[column] === "number") ? "right" : undefined,
  );
  return (
    <Stack gap={6}>
      <Paper withBorder tabIndex={0} mah={440} style={{ overflow: "auto" }}>
        <Table aria-label={t("console.answer")} stickyHeader verticalSpacing={4} style={{ whiteSpace: "nowrap" }}>
          <Table.Thead>
            <Table.Tr>
              {columns.map((name, column) => (
                <Table.Th key={column} ta={align[column]}>
                  {name}
                </Table.Th>
              ))}
            </Table.Tr>
          </Table.Thead>
          <Table.Tbody>
            {cells.map((row, line) => (
              <Table.Tr key={line}>
                {row.map((cell, column) => (
                  <Table.Td key={column} ta={align[column]} c={cell === null ? "dimmed" : undefined}>
                    {cell === null ? "NULL" : String(cell)}
                  </Table.Td>
                ))}
              </Table.Tr>
            ))}
          </Table.Tbody>
        </Table>
      </Paper>
      <Text size="xs" c="dimmed" role="status">
        {t(truncated ? "console.truncated" : "rows", { count: cells.length })}
      </Text>
    </Stack>
  );
}
