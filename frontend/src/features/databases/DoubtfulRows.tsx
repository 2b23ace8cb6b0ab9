import { NativeSelect, Table, Text } from "@mantine/core";
import { useTranslation } from "react-i18next";
import type { Sheet, SheetOptions } from "./sheet";

const answers = ["keep", "leaveOut"] as const;

interface DoubtfulRowsProps {
  rows: Sheet["doubtfulRows"];
  options: SheetOptions;
  /** Without it, the rows are only listed. */
  onChange?(change: SheetOptions): void;
}

/** The rows that may be data or not, each with its own answer. */
export function DoubtfulRows({ rows, options, onChange }: DoubtfulRowsProps) {
  const { t } = useTranslation("databases");
  const kept = options.keepLines ?? [];
  const skipped = options.skipLines ?? [];

  function answerFor(line: number) {
    if (kept.includes(line)) return "keep";
    return skipped.includes(line) ? "leaveOut" : "";
  }

  function answer(line: number, value: string) {
    const keepLines = kept.filter((other) => other !== line);
    const skipLines = skipped.filter((other) => other !== line);
    if (value === "keep") keepLines.push(line);
    if (value === "leaveOut") skipLines.push(line);
    onChange?.({ keepLines, skipLines });
  }

  const choices = [
    { value: "", label: options.summaryRows ? t("import.doubtful.asAll") : t("import.choose") },
    ...answers.map((value) => ({ value, label: t(`import.doubtful.${value}`) })),
  ];
  return (
    <Table aria-label={t("import.doubtful.title")} verticalSpacing={4} fz="xs">
      <Table.Tbody>
        {rows.map(({ line, text, doubt }) => (
          <Table.Tr key={line}>
            <Table.Td style={{ overflowWrap: "anywhere" }}>
              {text}
              <Text size="xs" c="dimmed">
                {t(`import.doubtful.${doubt}`, { line })}
              </Text>
            </Table.Td>
            {onChange && (
              <Table.Td w={140}>
                <NativeSelect
                  size="xs"
                  aria-label={t("import.doubtful.line", { line })}
                  data={choices}
                  value={answerFor(line)}
                  onChange={(event) => answer(line, event.currentTarget.value)}
                />
              </Table.Td>
            )}
          </Table.Tr>
        ))}
      </Table.Tbody>
    </Table>
  );
}
