import { Button, Checkbox, Group, Input, Stack, TextInput } from "@mantine/core";
import { IconPlus, IconX } from "@tabler/icons-react";
import type { ReactNode } from "react";
import { useEffect, useRef, useState } from "react";
import { useTranslation } from "react-i18next";
import { IconButton } from "@/ui/IconButton";
import type { Header } from "./request";
import { filledHeaders, hasName, isStoredSecret, keepingStored, repeatsName } from "./request";

interface HeaderFieldsProps {
  headers: Header[];
  onChange(headers: Header[]): void;
  errorAt(path: string): ReactNode;
  encryptsAll?: boolean;
}

export function HeaderFields({ headers, onChange, errorAt, encryptsAll }: HeaderFieldsProps) {
  const { t } = useTranslation("http");
  // The server counts only the rows that it was sent.
  const sent = filledHeaders(headers);
  const [storedSecrets] = useState(() => headers.filter(isStoredSecret));

  function change(index: number, edited: Header) {
    onChange(headers.with(index, keepingStored(edited, storedSecrets)));
  }

  return (
    <Input.Wrapper
      label={t("headers")}
      labelElement="div"
      description={headers.length > 0 && t(encryptsAll ? "headersEncrypted" : "secretsEncrypted")}
      error={errorAt("headers")}
    >
      <Stack gap={6} align="flex-start" mb={4}>
        {headers.map((header, index) => (
          <HeaderRow
            key={index}
            header={header}
            number={index + 1}
            repeated={repeatsName(headers, index)}
            offersSecret={!encryptsAll}
            stored={isStoredSecret(header) || hasName(storedSecrets, header.name)}
            errorAt={(field) => errorAt(`headers.${sent.indexOf(header)}.${field}`)}
            onChange={(patch) => change(index, { ...header, ...patch })}
            onRemove={() => onChange(headers.toSpliced(index, 1))}
          />
        ))}
        <Button
          variant="default"
          size="xs"
          leftSection={<IconPlus size={14} aria-hidden />}
          onClick={() => onChange([...headers, { name: "", value: "", secret: false }])}
        >
          {t("addHeader")}
        </Button>
      </Stack>
    </Input.Wrapper>
  );
}

interface HeaderRowProps {
  header: Header;
  number: number;
  /** Whether an earlier row has the same name. */
  repeated: boolean;
  offersSecret: boolean;
  /** Whether the server has a secret value for this name, which an empty field keeps. */
  stored: boolean;
  errorAt(field: keyof Header): ReactNode;
  onChange(patch: Partial<Header>): void;
  onRemove(): void;
}

function HeaderRow({ header, number, repeated, offersSecret, stored, errorAt, onChange, onRemove }: HeaderRowProps) {
  const { t } = useTranslation("http");
  const nameInput = useRef<HTMLInputElement>(null);
  const nameProblem = repeated ? t("headerTwice") : "";
  useEffect(() => nameInput.current?.setCustomValidity(nameProblem), [nameProblem]);
  const valueInput = useRef<HTMLInputElement>(null);
  const keepsStored = stored && !header.value;
  // A stored secret cannot be shown, so it cannot become a plain value.
  const valueProblem = keepsStored && offersSecret && !header.secret ? t("secretUnticked") : "";
  useEffect(() => valueInput.current?.setCustomValidity(valueProblem), [valueProblem]);

  /** A stored value belongs to its name, so a renamed row is empty. */
  function rename(name: string) {
    onChange({ name, value: header.value ?? "" });
  }

  return (
    <Group gap="xs" align="flex-start" wrap="nowrap" w="100%">
      <TextInput
        ref={nameInput}
        flex={2}
        aria-label={t("headerName", { number })}
        placeholder={t("headerPlaceholder")}
        value={header.name}
        onChange={(event) => rename(event.currentTarget.value.trim())}
        error={nameProblem || errorAt("name")}
      />
      <TextInput
        ref={valueInput}
        flex={3}
        type={header.secret ? "password" : "text"}
        autoComplete="off"
        aria-label={t("headerValue", { number })}
        placeholder={t(keepsStored && !valueProblem ? "secretKept" : "valuePlaceholder")}
        value={header.value ?? ""}
        onChange={(event) => onChange({ value: event.currentTarget.value })}
        error={valueProblem || errorAt("value")}
      />
      {offersSecret && (
        <Checkbox
          mt={8}
          label={t("secret")}
          checked={Boolean(header.secret)}
          onChange={(event) => onChange({ secret: event.currentTarget.checked })}
          error={errorAt("secret")}
        />
      )}
      <IconButton icon={IconX} label={t("removeHeader", { number })} mt={4} onClick={onRemove} />
    </Group>
  );
}
