import { Checkbox, PasswordInput, SimpleGrid, Switch, TextInput } from "@mantine/core";
import { useForm } from "@mantine/form";
import { useState } from "react";
import { useTranslation } from "react-i18next";
import { graphql } from "@/api/graphql";
import { queryOnce } from "@/api/queryOnce";
import { useAction } from "@/api/useAction";
import { useEdit } from "@/api/useEdit";
import { FormDialog } from "@/ui/FormDialog";
import { CommandFields } from "./CommandFields";
import { type McpServer, McpServers } from "./queries";

const CreateServer = graphql(
  `mutation CreateMcpServer($input: CreateMcpServerInput!) { createMcpServer(input: $input) { id } }`,
);
const UpdateServer = graphql(`
  mutation UpdateMcpServer($id: ID!, $input: UpdateMcpServerInput!) { updateMcpServer(id: $id, input: $input) { id } }
`);

function valuesOf(server?: McpServer) {
  return {
    name: server?.name ?? "",
    description: server?.description ?? "",
    private: server?.private ?? false,
    personal: server?.personal ?? false,
    tokenHeader: server?.tokenHeader ?? "Authorization",
    url: "",
    command: server?.command ?? "",
    poolId: server?.poolId ?? "",
    secretNames: server?.secretNames ?? [],
    token: "",
    forget: false,
  };
}

export function ServerDialog({ server, onClose }: { server?: McpServer; onClose(): void }) {
  const { t } = useTranslation("mcp");
  const [isCommand, setIsCommand] = useState(Boolean(server?.command));
  const form = useForm({
    initialValues: valuesOf(server),
    validate: {
      name: (name) => !name.trim() && t("required"),
      url: (url) => !server && !isCommand && !url.trim() && t("required"),
      command: (command) => isCommand && !command.trim() && t("required"),
    },
  });
  const { forget } = form.values;
  const create = useAction(CreateServer, { form });
  const update = useEdit(UpdateServer, {
    form,
    stored: server,
    valuesOf,
    writeOnly: ["url", "token", "forget"],
    read: async ({ id }) => (await queryOnce(McpServers, {})).mcpServers.find((one) => one.id === id),
  });
  const personal = !isCommand && form.values.personal;
  const holdsToken = server?.hasToken && !server.personal && !form.values.url;

  function inputOf({ url, token, forget, command, poolId, secretNames, ...fields }: typeof form.values) {
    if (isCommand) return { ...fields, personal: false, command, poolId, secretNames, url: undefined };
    // An empty token removes the stored one, and an absent one keeps it.
    const sentToken = forget && holdsToken ? "" : token || undefined;
    return { ...fields, url: url || undefined, token: fields.personal ? undefined : sentToken };
  }

  async function save(typed: typeof form.values) {
    const input = inputOf(typed);
    const saved = server
      ? update.run((values) => ({ id: server.id, input: inputOf(values) }))
      : create.run({ input: { ...input, url: input.url ?? "" } });
    if (await saved) onClose();
  }

  return (
    <FormDialog
      title={server ? t("editNamed", { name: server.name }) : t("new")}
      size="lg"
      onClose={onClose}
      onSubmit={form.onSubmit(save)}
      pending={create.pending || update.pending}
    >
      <TextInput label={t("name")} description={t("nameHint")} data-autofocus {...form.getInputProps("name")} />
      <TextInput label={t("description")} {...form.getInputProps("description")} />
      {!server && (
        <Switch
          label={t("isCommand")}
          checked={isCommand}
          onChange={(event) => setIsCommand(event.currentTarget.checked)}
        />
      )}
      {isCommand ? (
        <CommandFields input={form.getInputProps} />
      ) : (
        <>
          <TextInput
            label={t("url")}
            autoComplete="off"
            placeholder={server?.address ?? "https://tools.example.com/mcp"}
            description={t(server ? "urlKept" : "urlHint")}
            {...form.getInputProps("url")}
          />
          <Switch
            label={t("personal")}
            description={t("personalHint")}
            {...form.getInputProps("personal", { type: "checkbox" })}
          />
          <SimpleGrid cols={{ base: 1, xs: 2 }}>
            <TextInput label={t("token.header")} {...form.getInputProps("tokenHeader")} />
            {!personal && (
              <PasswordInput
                label={t("token.title")}
                autoComplete="new-password"
                placeholder={t(holdsToken && !forget ? "token.kept" : "none")}
                disabled={holdsToken && forget}
                {...form.getInputProps("token")}
              />
            )}
          </SimpleGrid>
          {holdsToken && !personal && (
            <Checkbox
              label={t("token.forget")}
              checked={forget}
              onChange={(event) => form.setFieldValue("forget", event.currentTarget.checked)}
            />
          )}
        </>
      )}
      <Switch
        label={t("private")}
        description={t("privateHint")}
        {...form.getInputProps("private", { type: "checkbox" })}
        {...(personal && { checked: true, disabled: true })}
      />
    </FormDialog>
  );
}
