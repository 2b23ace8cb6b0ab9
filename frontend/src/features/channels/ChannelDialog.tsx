import { Select, Text, TextInput } from "@mantine/core";
import { useForm } from "@mantine/form";
import { type ComponentType, useState } from "react";
import { useTranslation } from "react-i18next";
import { graphql } from "@/api/graphql";
import { queryOnce } from "@/api/queryOnce";
import { useAction } from "@/api/useAction";
import { useEdit } from "@/api/useEdit";
import { FormDialog } from "@/ui/FormDialog";
import { allKinds, type ChannelKind, kinds } from "./kinds";
import { EmailFields } from "./kinds/EmailFields";
import { HookFields } from "./kinds/HookFields";
import { NtfyFields } from "./kinds/NtfyFields";
import { PagerDutyFields } from "./kinds/PagerDutyFields";
import { SlackBotFields } from "./kinds/SlackBotFields";
import { TelegramFields } from "./kinds/TelegramFields";
import { type Channel, ChannelFields, configInput, initialValues, type KindFieldsProps } from "./values";

const StoredChannel = graphql(`query StoredChannel($id: ID!) { channel(id: $id) { ...ChannelFields } }`, [
  ChannelFields,
]);
const CreateChannel = graphql(`
  mutation CreateChannel($input: CreateChannelInput!) { createChannel(input: $input) { id } }
`);
const UpdateChannel = graphql(`
  mutation UpdateChannel($id: ID!, $input: UpdateChannelInput!) { updateChannel(id: $id, input: $input) { id } }
`);

const ownFields: Partial<Record<ChannelKind, ComponentType<KindFieldsProps>>> = {
  EMAIL: EmailFields,
  TELEGRAM: TelegramFields,
  SLACK_BOT: SlackBotFields,
  PAGERDUTY: PagerDutyFields,
  NTFY: NtfyFields,
};

export function ChannelDialog({ channel, onClose }: { channel?: Channel; onClose(): void }) {
  const { t } = useTranslation("channels");
  const [kind, setKind] = useState<ChannelKind>(channel?.kind ?? "EMAIL");
  const form = useForm({ initialValues: initialValues(channel) });
  const create = useAction(CreateChannel, { form });
  const update = useEdit(UpdateChannel, {
    form,
    stored: channel,
    valuesOf: initialValues,
    writeOnly: [
      "url",
      "secret",
      "token",
      "botToken",
      "routingKey",
      "password",
      "clientSecret",
      "refreshToken",
      "telegram.apiUrl",
    ],
    read: async ({ id }) => (await queryOnce(StoredChannel, { id })).channel,
  });
  const Fields = ownFields[kind] ?? HookFields;
  const { icon: Glyph } = kinds[kind];

  const inputOf = (values: typeof form.values) => ({ name: values.name, config: configInput(kind, values) });
  const submit = form.onSubmit(async (typed) => {
    const saved = channel
      ? update.run((values) => ({ id: channel.id, input: inputOf(values) }))
      : create.run({ input: inputOf(typed) });
    if (await saved) onClose();
  });

  return (
    <FormDialog
      title={channel ? t("editTitle", { name: channel.name }) : t("addChannel")}
      submitLabel={channel ? undefined : t("add")}
      pending={create.pending || update.pending}
      onSubmit={submit}
      onClose={onClose}
    >
      <Select
        label={t("service")}
        leftSection={<Glyph size={16} aria-hidden />}
        data={allKinds.map((value) => ({ value, label: t(`kind.${value}`) }))}
        value={kind}
        onChange={(value) => value && setKind(value)}
        disabled={!!channel}
        maxDropdownHeight={380}
      />
      <Text size="xs" c="dimmed">
        {t(`help.${kind}`)}
      </Text>
      <TextInput label={t("name")} required data-autofocus {...form.getInputProps("name")} />
      <Fields kind={kind} form={form} stored={channel?.settings} />
    </FormDialog>
  );
}
