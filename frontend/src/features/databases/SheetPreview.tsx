import {
  Alert,
  List,
  NativeSelect,
  Paper,
  SimpleGrid,
  Stack,
  Switch,
  Table,
  TagsInput,
  Text,
  TextInput,
} from "@mantine/core";
import { useTranslation } from "react-i18next";
import { capitalize } from "@/lib/errors";
import { Disclosure } from "@/ui/Disclosure";
import { NumberField } from "@/ui/NumberField";
import { DoubtfulRows } from "./DoubtfulRows";
import type { Sheet, SheetOptions } from "./sheet";

const dateOrders = ["DAY_FIRST", "MONTH_FIRST", "YEAR_FIRST"] as const;
const decimalMarks = ["POINT", "COMMA"] as const;
const conflicts = ["REPLACE", "APPEND", "RENAME"] as const;
const readings = ["NUMBERS", "WITHOUT_UNITS", "DEBITS_NEGATIVE", "CREDITS_NEGATIVE", "TEXT"] as const;
const summaryRows = ["KEEP", "LEAVE_OUT", "KEEP_ALL"] as const;
const lineNumber = /^[1-9]\d{0,8}$/;

interface SheetPreviewProps {
  sheet: Sheet;
  options: SheetOptions;
  /** Whether the file has other tables, so that this one can be left out. */
  optional: boolean;
  /** Whether the answers are for a linked table. Its rows move, so none can be named by its line. */
  linked?: boolean;
  onChange(change: SheetOptions): void;
}

/** What one table will hold, and the options that change it. */
export function SheetPreview({ sheet, options, optional, linked, onChange }: SheetPreviewProps) {
  const { t } = useTranslation("databases");
  const { question } = sheet;
  const errorOf = (field: string) => question?.field === field && capitalize(question.message);
  function choice(
    field: "dateOrder" | "decimalMark" | "onConflict" | "summaryRows",
    values: readonly (typeof dateOrders | typeof decimalMarks | typeof conflicts | typeof summaryRows)[number][],
    unset: string,
  ) {
    return (
      <NativeSelect
        label={t(`import.${field}`, { name: sheet.name })}
        data={[{ value: "", label: unset }, ...values.map((value) => ({ value, label: t(`import.${value}`) }))]}
        value={options[field] ?? ""}
        error={errorOf(field)}
        onChange={(event) => onChange({ [field]: values.find((value) => value === event.currentTarget.value) })}
      />
    );
  }
  function boundary(field: "split" | "sideBySide") {
    return (
      <NativeSelect
        label={t(`import.${field}`)}
        data={[
          { value: "", label: t("import.detect") },
          { value: "true", label: t("import.anotherTable") },
          { value: "false", label: t("import.sameTable") },
        ]}
        value={String(options[field] ?? "")}
        error={errorOf(field)}
        onChange={({ currentTarget: { value } }) =>
          onChange({ [field]: value ? value === "true" : undefined, columns: undefined })
        }
      />
    );
  }
  function lineList(field: "keepLines" | "skipLines") {
    return (
      <TagsInput
        label={t(`import.${field}`)}
        placeholder={t("import.linesHint")}
        splitChars={[",", " "]}
        value={(options[field] ?? []).map(String)}
        error={errorOf(field)}
        onChange={(lines) => onChange({ [field]: lines.filter((line) => lineNumber.test(line)).map(Number) })}
      />
    );
  }
  /** Adds a choice of reading for this column. It starts as text, which leaves every value as it is. */
  function readAsText(name: string) {
    const others = (options.columns ?? []).filter((other) => other.name !== name);
    if (name) onChange({ columns: [...others, { name, readAs: "TEXT" }] });
  }
  const label =
    sheet.sheet && sheet.part > 1
      ? t("import.part", { sheet: sheet.sheet, part: sheet.part })
      : (sheet.sheet ?? sheet.name);
  const hasDoubts = sheet.doubtfulRows.length > 0 || options.summaryRows === "KEEP_ALL";
  const asksForOption = Boolean(question && !question.column && question.field !== "summaryRows");
  const title = <b>{label}</b>;
  return (
    <Paper component="section" aria-label={label} withBorder p="sm">
      <Stack gap="xs">
        {optional ? (
          <Switch
            label={title}
            checked={!options.skip}
            onChange={(event) => onChange({ skip: !event.currentTarget.checked })}
          />
        ) : (
          <Text size="sm">{title}</Text>
        )}
        {!options.skip && (
          <>
            {question?.field === "uploadId" && <Alert color="red">{capitalize(question.message)}</Alert>}
            {!question && <FirstRows {...sheet} />}
            <ColumnChoices question={question} options={options} onChange={onChange} />
            {hasDoubts && (
              <>
                {choice("summaryRows", summaryRows, t(linked ? "import.choose" : "import.doubtful.oneByOne"))}
                <DoubtfulRows rows={sheet.doubtfulRows} options={options} onChange={linked ? undefined : onChange} />
              </>
            )}
            {sheet.exists && choice("onConflict", conflicts, t("import.choose"))}
            <Disclosure title={t("import.options")} reveal={asksForOption}>
              <SimpleGrid cols={{ base: 1, xs: 2 }}>
                {choice("dateOrder", dateOrders, t("import.detect"))}
                {choice("decimalMark", decimalMarks, t("import.detect"))}
                <NumberField
                  label={t("import.headerRow")}
                  placeholder={t("import.detect")}
                  min={0}
                  whole
                  value={options.headerRow ?? ""}
                  error={errorOf("headerRow")}
                  onChange={(line) =>
                    onChange({ headerRow: line === "" ? undefined : Number(line), columns: undefined })
                  }
                />
                {boundary("split")}
                {boundary("sideBySide")}
                {!hasDoubts && choice("summaryRows", summaryRows, t("import.detect"))}
                <NativeSelect
                  label={t("import.otherColumn")}
                  data={[{ value: "", label: t("import.detect") }, ...sheet.columns.map((column) => column.name)]}
                  value=""
                  onChange={(event) => readAsText(event.currentTarget.value)}
                />
                {!linked && (
                  <>
                    {lineList("keepLines")}
                    {lineList("skipLines")}
                    <TextInput
                      label={t("import.table")}
                      placeholder={sheet.name}
                      value={options.table ?? ""}
                      onChange={(event) => onChange({ table: event.currentTarget.value || undefined })}
                    />
                  </>
                )}
              </SimpleGrid>
            </Disclosure>
          </>
        )}
      </Stack>
    </Paper>
  );
}

type ColumnChoicesProps = Pick<SheetPreviewProps, "options" | "onChange"> & Pick<Sheet, "question">;

/** Asks what a column holds, and keeps the earlier answers in view so that they can be changed. */
function ColumnChoices({ question, options, onChange }: ColumnChoicesProps) {
  const { t } = useTranslation("databases");
  const answers = options.columns ?? [];
  const names = new Set(answers.map((answer) => answer.name));
  if (question?.column) names.add(question.column);
  function answer(name: string, value: string) {
    const readAs = readings.find((reading) => reading === value);
    const others = answers.filter((other) => other.name !== name);
    onChange({ columns: readAs ? [...others, { name, readAs }] : others });
  }
  return [...names]
    .sort()
    .map((name) => (
      <NativeSelect
        key={name}
        label={t("import.column", { name })}
        data={[
          { value: "", label: t("import.choose") },
          ...readings.map((value) => ({ value, label: t(`import.${value}`) })),
        ]}
        value={answers.find((other) => other.name === name)?.readAs ?? ""}
        error={question?.column === name && capitalize(question.message)}
        onChange={(event) => answer(name, event.currentTarget.value)}
      />
    ));
}

function FirstRows({ name, columns, firstRows, sums, rows, notes }: Sheet) {
  const { t } = useTranslation("databases");
  const aligned = (text: string, column: number) => (
    <Text key={column} inherit ta={sums[column] == null ? "left" : "right"}>
      {text}
    </Text>
  );
  return (
    <>
      <Table.ScrollContainer minWidth={0} type="native" tabIndex={0}>
        <Table
          aria-label={name}
          verticalSpacing={2}
          fz="xs"
          style={{ whiteSpace: "nowrap" }}
          data={{
            head: columns.map((column, i) => aligned(column.name, i)),
            body: firstRows.map((row) => row.map(aligned)),
            foot: sums.map((sum, i) => aligned(sum == null ? "" : `Σ ${sum}`, i)),
          }}
        />
      </Table.ScrollContainer>
      <Text size="xs" c="dimmed">
        {t("rows", { count: rows })}
      </Text>
      {notes.length > 0 && (
        <List size="xs">
          {notes.map((note) => (
            <List.Item key={note}>{note}</List.Item>
          ))}
        </List>
      )}
    </>
  );
}
