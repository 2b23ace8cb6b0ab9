import { Button, Group, TagsInput } from "@mantine/core";
import { useForm } from "@mantine/form";
import { useTranslation } from "react-i18next";
import { graphql } from "@/api/graphql";
import { queryOnce } from "@/api/queryOnce";
import { useEdit } from "@/api/useEdit";
import { Section } from "@/ui/Section";

const StoredDomains = graphql(`query StoredDomains { recipientDomains }`);
const SetDomains = graphql(
  `mutation SetRecipientDomains($domains: [String!]!) { setRecipientDomains(domains: $domains) }`,
);

export function RecipientDomains({ stored }: { stored: string[] }) {
  const { t } = useTranslation("reports");
  const form = useForm({ initialValues: { domains: stored } });
  const save = useEdit(SetDomains, {
    form,
    stored,
    valuesOf: (domains: string[]) => ({ domains }),
    read: async () => (await queryOnce(StoredDomains, {})).recipientDomains,
    success: t("saved"),
  });
  return (
    <Section title={t("domains.title")} description={t("domains.help")}>
      <form noValidate onSubmit={form.onSubmit(() => save.run((values) => values))}>
        <Group align="flex-start" gap="xs">
          <TagsInput
            flex={1}
            aria-label={t("domains.title")}
            placeholder="example.com"
            splitChars={[",", ";", " "]}
            {...form.getInputProps("domains")}
          />
          <Button type="submit" variant="default" loading={save.pending}>
            {t("save")}
          </Button>
        </Group>
      </form>
    </Section>
  );
}
