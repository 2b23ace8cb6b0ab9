import { Button, Checkbox, Group, NativeSelect, Stack, TextInput } from "@mantine/core";
import { IconPlus, IconX } from "@tabler/icons-react";
import { useTranslation } from "react-i18next";
import { Variables } from "@/features/targets/Variables";
import { CodeEditor } from "@/ui/CodeEditor";
import { IconButton } from "@/ui/IconButton";
import type { ActionProps } from "./values";

export function HttpFields({ form, path, step: { action }, variables }: ActionProps) {
  const { t } = useTranslation("flows");
  const input = (name: string) => form.getInputProps(`${path}.${name}`);
  const headers = action.http?.headers ?? [];
  return (
    <>
      <Group gap="xs" align="flex-start" wrap="nowrap">
        <NativeSelect
          label={t("field.method")}
          data={["GET", "POST", "PUT", "PATCH", "DELETE"]}
          w={104}
          {...input("method")}
        />
        <TextInput
          label={t("field.url")}
          placeholder="https://example.com/orders?day={{yesterday}}"
          flex={1}
          {...input("url")}
        />
      </Group>
      {headers.map((header, index) => (
        <Group key={index} gap="xs" align="flex-start" wrap="nowrap">
          <TextInput
            aria-label={t("field.headerName")}
            placeholder={t("field.headerName")}
            flex={2}
            {...input(`headers.${index}.name`)}
          />
          <TextInput
            aria-label={t("field.headerValue")}
            placeholder={t(header.secret && header.value === null ? "secretKept" : "field.headerValue")}
            type={header.secret ? "password" : "text"}
            autoComplete="off"
            flex={3}
            {...input(`headers.${index}.value`)}
            value={header.value ?? ""}
          />
          <Checkbox
            label={t("field.secret")}
            mt={8}
            checked={Boolean(header.secret)}
            onChange={input(`headers.${index}.secret`).onChange}
            error={input(`headers.${index}.secret`).error}
          />
          <IconButton
            icon={IconX}
            label={t("removeHeader")}
            mt={4}
            onClick={() => form.removeListItem(`${path}.headers`, index)}
          />
        </Group>
      ))}
      <Group>
        <Button
          variant="subtle"
          size="compact-xs"
          leftSection={<IconPlus size={14} aria-hidden />}
          onClick={() => form.setFieldValue(`${path}.headers`, [...headers, { name: "", value: "", secret: false }])}
        >
          {t("addHeader")}
        </Button>
      </Group>
      {(action.http?.method !== "GET" || action.http.body) && (
        <Stack gap={6}>
          <CodeEditor
            label={t("field.body")}
            description={t("bodyHint")}
            language="text"
            {...input("body")}
            value={action.http?.body ?? ""}
          />
          <Variables names={variables} value={action.http?.body} onChange={input("body").onChange} />
        </Stack>
      )}
    </>
  );
}
