import { Button, Checkbox, Group, NativeSelect, Stack, TextInput } from "@mantine/core";
import type { GetInputPropsReturnType } from "@mantine/form";
import { IconPlus, IconX } from "@tabler/icons-react";
import { useTranslation } from "react-i18next";
import type { Schema } from "@/api/graphql";
import { Variables } from "@/features/targets/Variables";
import { CodeEditor } from "@/ui/CodeEditor";
import { IconButton } from "@/ui/IconButton";

interface HttpFieldsProps {
  http?: Schema<"FlowHttpActionInput"> | null;
  /** `form.getInputProps`, by the path within the request. */
  input(name: string): GetInputPropsReturnType;
  variables: string[];
}

export function HttpFields({ http, input, variables }: HttpFieldsProps) {
  const { t } = useTranslation("flows");
  const headers = http?.headers ?? [];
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
            onClick={() => input("headers").onChange(headers.toSpliced(index, 1))}
          />
        </Group>
      ))}
      <Group>
        <Button
          variant="subtle"
          size="compact-xs"
          leftSection={<IconPlus size={14} aria-hidden />}
          onClick={() => input("headers").onChange([...headers, { name: "", value: "", secret: false }])}
        >
          {t("addHeader")}
        </Button>
      </Group>
      {(http?.method !== "GET" || http.body) && (
        <Stack gap={6}>
          <CodeEditor
            label={t("field.body")}
            description={t("bodyHint")}
            language="text"
            {...input("body")}
            value={http?.body ?? ""}
          />
          <Variables names={variables} value={http?.body} onChange={input("body").onChange} />
        </Stack>
      )}
    </>
  );
}
