import { SimpleGrid, Textarea, TextInput } from "@mantine/core";
import type { GetInputPropsReturnType } from "@mantine/form";
import { useTranslation } from "react-i18next";
import { QueryFields } from "@/features/databases/QueryFields";
import { HttpRequestFields } from "@/features/http/HttpRequestFields";
import { DurationInput } from "@/ui/DurationInput";
import { NumberField } from "@/ui/NumberField";
import { MailboxFields } from "./MailboxFields";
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
          <SimpleGrid cols={{ base: 1, xs: 3 }} spacing="sm">
            <TextInput
              label={t("itemsPath")}
              description={t("itemsPathHint")}
              placeholder="data.items"
              {...input("itemsPath")}
            />
            <NumberField
              label={t("pageLimit")}
              description={t("itemsPathHint")}
              placeholder="20"
              whole
              min={1}
              max={1000}
              {...input("pageLimit")}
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
      return <FeedFields moreUrls={source.feed.moreUrls ?? []} input={own} />;
    case "mailbox":
      return <MailboxFields connection={source.mailbox.connection ?? ""} input={own} stored={stored} />;
    case "heartbeat":
      return <DurationInput label={t("grace")} description={t("graceHint")} {...own("grace")} />;
  }
}

function FeedFields({ moreUrls, input }: { moreUrls: readonly string[]; input: SourceFieldsProps["input"] }) {
  const { t } = useTranslation("watches");
  const more = input("moreUrls");
  const addresses = moreUrls.filter((line) => line.trim());
  const lineErrors = addresses.flatMap((address, place) => {
    const { error } = input(`moreUrls.${place}`);
    return error ? [`${address}: ${error}`] : [];
  });
  return (
    <>
      <TextInput type="url" label={t("field.url")} placeholder="https://example.com/feed.xml" {...input("url")} />
      <Textarea
        label={t("moreUrls")}
        description={t("moreUrlsHint")}
        autosize
        value={moreUrls.join("\n")}
        onChange={(event) => more.onChange(event.currentTarget.value.split("\n"))}
        error={more.error ?? lineErrors[0]}
      />
    </>
  );
}
