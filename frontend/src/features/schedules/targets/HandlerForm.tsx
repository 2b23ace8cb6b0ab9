import { Button, Group, Input, NativeSelect, SimpleGrid, Stack, Textarea, TextInput } from "@mantine/core";
import { IconPlus, IconX } from "@tabler/icons-react";
import { useState } from "react";
import { useTranslation } from "react-i18next";
import { useViewer } from "@/api/viewer";
import { SigningSecretField } from "@/features/channels/SigningSecretField";
import type { TargetFormProps } from "@/features/targets/types";
import { errorUnder } from "@/lib/errors";
import { Disclosure } from "@/ui/Disclosure";
import { DurationInput } from "@/ui/DurationInput";
import { IconButton } from "@/ui/IconButton";
import { NumberField } from "@/ui/NumberField";

interface Config {
  url?: string;
  method?: string;
  headers?: Record<string, string>;
  body?: unknown;
  signingSecret?: string;
  callbackTimeout?: number;
  directory?: string;
  keep?: number;
}

interface ConfigProps {
  config: Config;
  onChange(patch: Config): void;
  errorAt(field: keyof Config): string | undefined;
}

const handlers = ["http", "backup", "maintenance"];

export default function HandlerForm({ value, onChange, errors }: TargetFormProps) {
  const { t } = useTranslation(["editor", "schedules"]);
  const handler = value && "handler" in value ? value.handler : { name: "http", config: {} };
  const { admin } = useViewer();
  const config = (handler.config ?? {}) as Config;
  const fields: ConfigProps = {
    config,
    onChange: (patch) => onChange({ handler: { name: handler.name, config: { ...config, ...patch } } }),
    // With nothing typed yet there is no target at all, and the address is what is missing.
    errorAt: (field) =>
      field === "url" && !value && errors.target ? t("required") : errorUnder(errors, `target.handler.config.${field}`),
  };
  return (
    <Stack gap="sm">
      <NativeSelect
        label={t("handler.label")}
        description={t(`handler.${handler.name}`, "")}
        value={handler.name}
        data={[...new Set([...(admin ? handlers : ["http"]), handler.name])].map((name) => ({
          value: name,
          label: t(`schedules:handlerName.${name}`, { defaultValue: name }),
        }))}
        onChange={(event) => onChange({ handler: { name: event.currentTarget.value, config: {} } })}
        error={errors["target.handler.name"] ?? errors["target.handler.config"] ?? errors["target.handler"]}
      />
      {handler.name === "http" && <HttpFields {...fields} />}
      {handler.name === "backup" && <BackupFields {...fields} />}
    </Stack>
  );
}

function HttpFields(props: ConfigProps) {
  const { t } = useTranslation("editor");
  const { config, onChange, errorAt } = props;
  const method = config.method ?? "POST";
  const body =
    typeof config.body === "string" ? config.body : config.body == null ? "" : JSON.stringify(config.body, null, 2);
  return (
    <>
      <Group gap="sm" align="flex-start" wrap="nowrap">
        <NativeSelect
          w={104}
          label={t("http.method")}
          value={method}
          data={[...new Set(["GET", "POST", "PUT", "PATCH", "DELETE", method])]}
          onChange={(event) => onChange({ method: event.currentTarget.value })}
          error={errorAt("method")}
        />
        <TextInput
          flex={1}
          type="url"
          label={t("http.url")}
          placeholder="https://example.com/hook"
          value={config.url ?? ""}
          onChange={(event) => onChange({ url: event.currentTarget.value })}
          error={errorAt("url")}
        />
      </Group>
      <HeaderFields {...props} />
      {(method !== "GET" || body) && (
        <Textarea
          autosize
          minRows={2}
          maxRows={12}
          label={t("http.body")}
          value={body}
          onChange={(event) => onChange({ body: event.currentTarget.value || undefined })}
          error={errorAt("body")}
          styles={{ input: { fontFamily: "var(--mantine-font-family-monospace)" } }}
        />
      )}
      <Disclosure
        title={t("http.trust")}
        defaultOpen={Boolean(config.signingSecret || config.callbackTimeout)}
        reveal={Boolean(errorAt("signingSecret") || errorAt("callbackTimeout"))}
      >
        <SimpleGrid cols={{ base: 1, sm: 2 }} spacing="lg" verticalSpacing="sm">
          <SigningSecretField
            value={config.signingSecret ?? ""}
            onChange={(secret) => onChange({ signingSecret: secret || undefined })}
            error={errorAt("signingSecret")}
          />
          <DurationInput
            label={t("http.callback")}
            description={t("http.callbackHelp")}
            placeholder={t("none")}
            value={config.callbackTimeout}
            onChange={(timeout) => onChange({ callbackTimeout: timeout || undefined })}
            error={errorAt("callbackTimeout")}
          />
        </SimpleGrid>
      </Disclosure>
    </>
  );
}

function HeaderFields({ config, onChange, errorAt }: ConfigProps) {
  const { t } = useTranslation("editor");
  // Rows, since an object cannot hold a header whose name is still empty.
  const [rows, setRows] = useState(() =>
    Object.entries(config.headers ?? {}).map(([name, value], key) => ({ key, name, value })),
  );

  function change(next: typeof rows) {
    setRows(next);
    onChange({
      headers: Object.fromEntries(
        next.filter(({ name, value }) => name || value).map(({ name, value }) => [name.trim(), value]),
      ),
    });
  }
  const edit = (key: number, patch: { name: string } | { value: string }) =>
    change(rows.map((row) => (row.key === key ? { ...row, ...patch } : row)));

  return (
    <Input.Wrapper
      label={t("http.headers")}
      labelElement="div"
      description={rows.length > 0 && t("http.headersHelp")}
      error={errorAt("headers")}
    >
      <Stack gap={6} align="flex-start" mb={4}>
        {rows.map(({ key, name, value }, index) => (
          <Group key={key} gap={6} wrap="nowrap" w="100%">
            <TextInput
              flex={2}
              aria-label={t("http.headerName", { number: index + 1 })}
              placeholder="Authorization"
              value={name}
              onChange={(event) => edit(key, { name: event.currentTarget.value })}
            />
            <TextInput
              flex={3}
              aria-label={t("http.headerValue", { number: index + 1 })}
              autoComplete="off"
              value={value}
              onChange={(event) => edit(key, { value: event.currentTarget.value })}
            />
            <IconButton
              icon={IconX}
              label={t("http.removeHeader", { number: index + 1 })}
              onClick={() => change(rows.filter((row) => row.key !== key))}
            />
          </Group>
        ))}
        <Button
          variant="default"
          size="xs"
          leftSection={<IconPlus size={14} aria-hidden />}
          onClick={() => setRows([...rows, { key: (rows.at(-1)?.key ?? 0) + 1, name: "", value: "" }])}
        >
          {t("http.addHeader")}
        </Button>
      </Stack>
    </Input.Wrapper>
  );
}

function BackupFields({ config, onChange, errorAt }: ConfigProps) {
  const { t } = useTranslation("editor");
  return (
    <SimpleGrid cols={{ base: 1, sm: 2 }} spacing="lg" verticalSpacing="sm">
      <TextInput
        label={t("backup.directory")}
        description={t("backup.directoryHelp")}
        value={config.directory ?? ""}
        onChange={(event) => onChange({ directory: event.currentTarget.value || undefined })}
        error={errorAt("directory")}
      />
      <NumberField
        label={t("backup.keep")}
        description={t("backup.keepHelp")}
        placeholder="7"
        min={1}
        whole
        value={config.keep ?? ""}
        onChange={(keep) => onChange({ keep: keep === "" ? undefined : Number(keep) })}
        error={errorAt("keep")}
      />
    </SimpleGrid>
  );
}
