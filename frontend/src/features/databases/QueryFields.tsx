import { Box, Button, Stack, Text } from "@mantine/core";
import type { ReactNode } from "react";
import { useTranslation } from "react-i18next";
import { useQuery } from "urql";
import { graphql } from "@/api/graphql";
import { Choice } from "@/ui/Choice";
import { CodeEditor } from "@/ui/CodeEditor";
import { AppendVariable } from "@/ui/VariableButtons";
import { useSearch } from "./useSearch";

const Databases = graphql(`query QueryDatabases { databases { id name kind } }`);
const Tables = graphql(`
  query QueryTables($id: ID!) {
    database(id: $id) { schema { tables { name columns { name } } } }
  }
`);

/** What `form.getInputProps` gives. */
interface Field {
  value?: string | null;
  onChange(value: string): void;
  error?: ReactNode;
}

interface QueryFieldsProps {
  database: Field;
  query: Field;
  hint: string;
  variables: string[];
}

/** A database and a query on it, with the database's tables at hand. */
export function QueryFields({ database, query, hint, variables }: QueryFieldsProps) {
  const { t } = useTranslation("targets");
  const [choices] = useQuery({ query: Databases });
  const [described] = useQuery({ query: Tables, variables: { id: database.value ?? "" }, pause: !database.value });
  const tables = described.data?.database?.schema.tables ?? [];
  const dialect = choices.data?.databases.find(({ id }) => id === database.value)?.kind;
  const { field, shown, showMore } = useSearch(tables, t("findTable"));
  return (
    <>
      <Choice
        label={t("database")}
        options={choices.data?.databases}
        value={database.value}
        onChange={database.onChange}
        error={database.error}
      />
      <Stack gap={6}>
        <CodeEditor
          label={t("query")}
          language="sql"
          dialect={dialect}
          description={hint}
          value={query.value ?? ""}
          onChange={query.onChange}
          error={query.error}
        />
        <AppendVariable names={variables} value={query.value} onChange={query.onChange} />
        {tables.length > 0 && (
          <Box component="details" fz="xs">
            <Text component="summary" inherit c="dimmed" style={{ cursor: "pointer" }}>
              {t("tables")}
            </Text>
            {field}
            {shown.map(({ name, columns }) => (
              <Text key={name} inherit ff="monospace" mt={4}>
                <b>{name}</b> {columns.map((column) => column.name).join(", ")}
              </Text>
            ))}
            {showMore && (
              <Button variant="subtle" size="compact-xs" onClick={showMore}>
                {t("showMore")}
              </Button>
            )}
          </Box>
        )}
      </Stack>
    </>
  );
}
