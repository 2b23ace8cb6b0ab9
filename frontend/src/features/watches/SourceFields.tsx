import { NativeSelect, PasswordInput, SimpleGrid, TextInput } from "@mantine/core";
import type { GetInputPropsReturnType } from "@mantine/form";
import { useTranslation } from "react-i18next";
import { QueryFields } from "@/features/databases/QueryFields";
import { HttpRequestFields } from "@/features/http/HttpRequestFields";
import { DurationInput } from "@/ui/DurationInput";
import { NumberField } from "@/ui/NumberField";
import type { WatchValues } from "./values";

interface SourceFieldsProps {
  values: WatchValues;
  input(path: string): GetInputPropsReturnType;
  /** Whether the schedule is stored, and so may have a password already. */
  stored: boolean;
}

const variables = ["date", "yesterday"];

export function SourceFields({ values: { kind, source }, input, stored }: SourceFieldsProps) {
  const { t } = useTranslation("watches");
  const own = (name: string) => input(`source.${kind}.${name}`);
  switch (kind) {
    case "sql":
      return (
        <QueryFields database={own("databaseId")} query={own("query")} hint={t("queryHint")} variables={variables} />
      );
    case "http":
      return (
        <>
          <HttpRequestFields
            value={source.http}
            onChange={input("source.http").onChange}
            errorAt={(path) => own(path).error}
            variables={variables}
          />
          <SimpleGrid cols={{ base: 1, xs: 2 }} spacing="sm">
            <TextInput
              label={t("itemsPath")}
              description={t("itemsPathHint")}
              placeholder="data.items"
              {...input("itemsPath")}
            />
            <TextInput
              label={t("selector")}
              description={t("selectorHint")}
              placeholder=".price"
              {...input("selector")}
            />
          </SimpleGrid>
        </>
      );
    case "feed":
      return <TextInput type="url" label={t("field.url")} placeholder="https://example.com/feed.xml" {...own("url")} />;
    case "mailbox":
      return (
        <SimpleGrid cols={{ base: 1, xs: 3 }} spacing="sm">
          <TextInput label={t("host")} placeholder="imap.example.com" {...own("host")} />
          <NumberField label={t("port")} whole min={1} max={65535} {...own("port")} />
          <NativeSelect
            label={t("security")}
            data={["TLS", "STARTTLS", { value: "NONE", label: t("none") }]}
            {...own("security")}
          />
          <TextInput label={t("username")} autoComplete="off" {...own("username")} />
          <PasswordInput
            label={t("field.password")}
            autoComplete="new-password"
            placeholder={stored ? t("kept") : undefined}
            {...own("password")}
          />
          <TextInput label={t("folder")} placeholder="INBOX" {...own("folder")} />
        </SimpleGrid>
      );
    case "heartbeat":
      return <DurationInput label={t("grace")} description={t("graceHint")} {...own("grace")} />;
  }
}
