import { Button, NativeSelect, SimpleGrid, Stack, TextInput } from "@mantine/core";
import { useState } from "react";
import { useTranslation } from "react-i18next";
import { useViewer } from "@/api/viewer";
import { SigningSecretField } from "@/features/channels/SigningSecretField";
import { HttpRequestFields } from "@/features/http/HttpRequestFields";
import type { HttpRequest } from "@/features/http/request";
import type { TargetFormProps } from "@/features/targets/types";
import { errorUnder } from "@/lib/errors";
import { Disclosure } from "@/ui/Disclosure";
import { DurationInput } from "@/ui/DurationInput";
import { NumberField } from "@/ui/NumberField";
import type { Config, ConfigProps } from "./config";
import { changedSettings, mask, requestErrors, requestOf } from "./config";

const handlers = ["http", "backup", "maintenance"];

export default function HandlerForm({ value, onChange, errors }: TargetFormProps) {
  const { t } = useTranslation(["editor", "schedules"]);
  const handler = value && "handler" in value ? value.handler : { name: "http", config: {} };
  const { admin } = useViewer();
  const config = (handler.config ?? {}) as Config;
  const fields: ConfigProps = {
    config,
    onChange: (patch) => onChange({ handler: { name: handler.name, config: { ...config, ...patch } } }),
    errorAt(path) {
      // With nothing typed yet there is no target at all, and the address is what is missing.
      if (path === "url" && !value && errors.target) return t("required");
      return errorUnder(errors, `target.handler.config.${path}`);
    },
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
      {handler.name === "http" && <HttpCallFields {...fields} />}
      {handler.name === "backup" && <BackupFields {...fields} />}
    </Stack>
  );
}

const variables = ["date", "yesterday", "scheduled_at", "schedule_name"];

function HttpCallFields({ config, onChange, errorAt }: ConfigProps) {
  const { t } = useTranslation("editor");
  // The rows are kept here, since `config.headers` cannot hold a header whose name is still empty.
  const [headers, setHeaders] = useState(() => requestOf(config).headers);
  const request = { ...requestOf(config), headers };

  function change(edited: HttpRequest) {
    setHeaders(edited.headers);
    onChange(changedSettings(request, edited));
  }

  return (
    <>
      <HttpRequestFields
        value={request}
        onChange={change}
        errorAt={requestErrors(request, errorAt)}
        variables={variables}
        encryptsAllHeaders
        takesPlainText
      />
      <Disclosure
        title={t("http.trust")}
        defaultOpen={Boolean(config.signingSecret || config.callbackTimeout)}
        reveal={Boolean(errorAt("signingSecret") || errorAt("callbackTimeout"))}
      >
        <SimpleGrid cols={{ base: 1, sm: 2 }} spacing="lg" verticalSpacing="sm">
          <SigningFields config={config} onChange={onChange} errorAt={errorAt} />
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

/** An empty field keeps a stored secret, so removing that has a button. */
function SigningFields({ config, onChange, errorAt }: ConfigProps) {
  const { t } = useTranslation("editor");
  const [stored, setStored] = useState(config.signingSecret === mask);
  const whenEmpty = stored ? mask : undefined;

  function remove() {
    setStored(false);
    onChange({ signingSecret: undefined });
  }

  return (
    <Stack gap={4}>
      <SigningSecretField
        kept={stored}
        value={config.signingSecret === mask ? "" : (config.signingSecret ?? "")}
        onChange={(secret) => onChange({ signingSecret: secret || whenEmpty })}
        error={errorAt("signingSecret")}
      />
      {stored && (
        <Button variant="subtle" size="compact-xs" w="fit-content" onClick={remove}>
          {t("http.stopSigning")}
        </Button>
      )}
    </Stack>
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
