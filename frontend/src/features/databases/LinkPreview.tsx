import { NativeSelect, TextInput } from "@mantine/core";
import { useTranslation } from "react-i18next";
import type { FieldErrors } from "@/lib/errors";
import { EncodingInput } from "@/ui/EncodingInput";
import type { LinkOptions } from "./link";
import { SheetPreview } from "./SheetPreview";
import type { Sheet } from "./sheet";

/** The one table that the options choose, as the server finds it. */
export function chosenTable(tables: readonly Sheet[], { sheet, part }: LinkOptions): Sheet | undefined {
  const fitting = tables.filter((table) => (!sheet || table.sheet === sheet) && (!part || table.part === part));
  return fitting.length === 1 ? fitting[0] : undefined;
}

interface LinkPreviewProps {
  tables: readonly Sheet[];
  options: LinkOptions;
  errors: FieldErrors;
  onChange(change: LinkOptions): void;
}

/** What a source holds, with the importer's questions about it. */
export function LinkPreview({ tables, options, errors, onChange }: LinkPreviewProps) {
  const { t } = useTranslation("databases");
  const chosen = chosenTable(tables, options);

  function choose(table: Sheet | undefined) {
    // With no part named, a table that is added to the sheet later is asked about.
    const hasOthers = tables.some((other) => other !== table && other.sheet === table?.sheet);
    onChange({ sheet: table?.sheet, part: hasOthers ? table?.part : undefined, columns: undefined });
  }

  function labelOf({ sheet, part }: Sheet) {
    if (!sheet) return tables.length > 1 ? t("link.part", { part }) : t("link.preview");
    return part > 1 ? t("import.part", { sheet, part }) : sheet;
  }

  return (
    <>
      {(errors["options.encoding"] || options.encoding) && (
        <EncodingInput
          value={options.encoding ?? ""}
          onChange={(encoding) => onChange({ encoding })}
          error={errors["options.encoding"]}
        />
      )}
      {(errors["options.path"] || typeof options.path === "string") && (
        <TextInput
          label={t("link.path")}
          placeholder="data.orders"
          value={options.path ?? ""}
          onChange={(event) => onChange({ path: event.currentTarget.value })}
          error={errors["options.path"]}
        />
      )}
      {(tables.length > 1 || (tables.length === 1 && !chosen)) && (
        <NativeSelect
          label={t("link.which")}
          data={[
            { value: "-1", label: t("link.choose") },
            ...tables.map((table, index) => ({ value: String(index), label: labelOf(table) })),
          ]}
          value={chosen ? tables.indexOf(chosen) : -1}
          onChange={(event) => choose(tables[Number(event.currentTarget.value)])}
        />
      )}
      {chosen && (
        <SheetPreview
          linked
          sheet={{ ...chosen, name: labelOf(chosen) }}
          optional={false}
          options={options}
          onChange={onChange}
        />
      )}
    </>
  );
}
