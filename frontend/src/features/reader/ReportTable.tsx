import { Anchor, Box, Text } from "@mantine/core";
import { useTranslation } from "react-i18next";
import type { Rows } from "./queries";
import classes from "./report.module.css";

/** Rows that scroll within their card, by keyboard too. */
export function ReportTable({ title, table: { columns, rows, cut } }: { title: string; table: Rows }) {
  const { t } = useTranslation("reader");
  if (rows.length === 0) return <Text className={classes.aside}>{t("noRows")}</Text>;
  return (
    <>
      <Box className={classes.rows} tabIndex={0}>
        <table aria-label={title || undefined}>
          <thead>
            <tr>
              {columns.map(({ label, type }, column) => (
                <th key={column} scope="col" data-type={type}>
                  {label}
                </th>
              ))}
            </tr>
          </thead>
          <tbody>
            {rows.map((cells, row) => (
              <tr key={row}>
                {cells.map((text, column) => (
                  <td key={column} data-type={columns[column]?.type}>
                    <Cell text={text} />
                  </td>
                ))}
              </tr>
            ))}
          </tbody>
        </table>
      </Box>
      {cut && (
        <Text size="xs" c="dimmed" mt={6}>
          {t("cut", { rows: rows.length })}
        </Text>
      )}
    </>
  );
}

function Cell({ text }: { text: string }) {
  const isAddress = /^https?:\/\/[^\s…]+$/.test(text);
  if (!isAddress) return text;
  return (
    <Anchor inherit href={text} target="_blank" rel="noreferrer noopener">
      {text}
    </Anchor>
  );
}
