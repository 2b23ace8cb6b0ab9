import { Group, NativeSelect, Stack, TextInput } from "@mantine/core";
import type { ReactNode } from "react";
import { useTranslation } from "react-i18next";
import { CodeEditor } from "@/ui/CodeEditor";
import { AppendVariable } from "@/ui/VariableButtons";
import { HeaderFields } from "./HeaderFields";
import type { HttpRequest } from "./request";

const methods = ["GET", "POST", "PUT", "PATCH", "DELETE", "HEAD"];

interface HttpRequestFieldsProps {
  value: HttpRequest;
  onChange(request: HttpRequest): void;
  /** The error at a path within the saved request, such as `url` or `headers.0.name`. */
  errorAt(path: string): ReactNode;
  variables: string[];
  /** True where the server encrypts every header, so that the user need not mark the secret ones. */
  encryptsAllHeaders?: boolean;
  /** True where a body that is not JSON needs no Content-Type header, and is sent as plain text. */
  takesPlainText?: boolean;
}

/** The editor of a templated HTTP call. */
export function HttpRequestFields({
  value: request,
  onChange,
  errorAt,
  variables,
  encryptsAllHeaders,
  takesPlainText,
}: HttpRequestFieldsProps) {
  const { t } = useTranslation("http");
  const method = request.method ?? "GET";
  const body = request.body ?? "";
  const change = (patch: Partial<HttpRequest>) => onChange({ ...request, ...patch });
  // The API takes methods that are not offered here, and a stored one must stay.
  const offeredMethods = methods.includes(method) ? methods : [...methods, method];

  return (
    <>
      <Group gap="xs" align="flex-start" wrap="nowrap">
        <NativeSelect
          w={104}
          label={t("method")}
          data={offeredMethods}
          value={method}
          onChange={(event) => change({ method: event.currentTarget.value })}
          error={errorAt("method")}
        />
        <TextInput
          flex={1}
          inputMode="url"
          label={t("url")}
          placeholder="https://example.com/orders?day={{yesterday}}"
          value={request.url}
          onChange={(event) => change({ url: event.currentTarget.value })}
          error={errorAt("url")}
        />
      </Group>
      <HeaderFields
        headers={request.headers ?? []}
        onChange={(headers) => change({ headers })}
        errorAt={errorAt}
        encryptsAll={encryptsAllHeaders}
      />
      {(method !== "GET" || body) && (
        <Stack gap={6}>
          <CodeEditor
            label={t("body")}
            description={t(takesPlainText ? "bodyOrTextHint" : "bodyHint")}
            language="text"
            value={body}
            onChange={(text) => change({ body: text })}
            error={errorAt("body")}
          />
          <AppendVariable names={variables} value={body} onChange={(text) => change({ body: text })} />
        </Stack>
      )}
    </>
  );
}
