import { Button, Group, NativeSelect, TextInput } from "@mantine/core";
import type { UseFormReturnType } from "@mantine/form";
import { IconPlus, IconTrash } from "@tabler/icons-react";
import { useTranslation } from "react-i18next";
import { IconButton } from "@/ui/IconButton";
import { NumberField } from "@/ui/NumberField";
import type { Panel } from "./values";

const styles = [
  { value: "NUMBER", label: "1,234.50" },
  { value: "PLAIN", label: "1234.50" },
  { value: "PERCENT", label: "12.5%" },
];

export function ColumnFormats({ form }: { form: UseFormReturnType<Panel> }) {
  const { t } = useTranslation("dashboards");
  return (
    <>
      {form.values.formats.map(({ decimals }, i) => (
        <Group key={i} align="flex-end" gap="xs">
          <TextInput label={t("format.column")} flex="2 1 140px" {...form.getInputProps(`formats.${i}.column`)} />
          <NativeSelect label={t("format.style")} data={styles} {...form.getInputProps(`formats.${i}.style`)} />
          <NumberField
            label={t("format.decimals")}
            placeholder={t("format.asNeeded")}
            w={130}
            min={0}
            max={12}
            whole
            value={decimals ?? ""}
            onChange={(value) => form.setFieldValue(`formats.${i}.decimals`, value === "" ? null : Number(value))}
          />
          <IconButton icon={IconTrash} label={t("format.remove")} onClick={() => form.removeListItem("formats", i)} />
        </Group>
      ))}
      <Button
        variant="subtle"
        size="compact-sm"
        mr="auto"
        leftSection={<IconPlus size={14} aria-hidden />}
        onClick={() => form.insertListItem("formats", { column: "", style: "NUMBER", decimals: null })}
      >
        {t("format.add")}
      </Button>
    </>
  );
}
