import { Button, Select, Switch, TextInput } from "@mantine/core";
import { isNotEmpty, useForm } from "@mantine/form";
import { IconKey, IconPlus, IconTrash } from "@tabler/icons-react";
import { useState } from "react";
import { useTranslation } from "react-i18next";
import { useQuery } from "urql";
import type { ResultOf } from "@/api/graphql";
import { graphql } from "@/api/graphql";
import { useAction } from "@/api/useAction";
import { TagField } from "@/features/schedules/TagField";
import { day } from "@/lib/format";
import { confirm } from "@/ui/ConfirmDialog";
import { DataTable, NameCell } from "@/ui/DataTable";
import { EmptyState } from "@/ui/EmptyState";
import { FormDialog } from "@/ui/FormDialog";
import { IconButton } from "@/ui/IconButton";
import { Page } from "@/ui/Page";
import { QueryState } from "@/ui/QueryState";
import { RelativeTime } from "@/ui/RelativeTime";
import { SecretDialog } from "@/ui/SecretDialog";
import { StatusBadge } from "@/ui/StatusBadge";

const ApiTokens = graphql(
  `query ApiTokens { apiTokens { id name readOnly runOnly tag createdAt expiresAt lastUsedAt } }`,
);
const CreateApiToken = graphql(`
  mutation CreateApiToken($input: CreateApiTokenInput!) { createApiToken(input: $input) { token } }
`);
const DeleteApiToken = graphql(`mutation DeleteApiToken($id: ID!) { deleteApiToken(id: $id) }`);

export function TokensPage() {
  const { t } = useTranslation("people");
  const query = useQuery({ query: ApiTokens });
  const revoke = useAction(DeleteApiToken, { mayStopSchedules: true });
  const [creating, setCreating] = useState(false);
  const [secret, setSecret] = useState<string>();

  function rightsOf({ readOnly, runOnly, tag }: ResultOf<typeof ApiTokens>["apiTokens"][number]) {
    let rights = t("tokens.full");
    if (runOnly) rights = t("tokens.runOnly");
    if (readOnly) rights = t("tokens.readOnly");
    return tag ? `${rights} · ${t("tag")}: ${tag}` : rights;
  }

  async function askRevoke({ id, name }: { id: string; name: string }) {
    const question = { title: t("tokens.revokeTitle", { name }), message: t("tokens.revokeMessage") };
    const sure = await confirm({ ...question, confirmLabel: t("tokens.revoke") });
    if (sure) await revoke.run({ id });
  }

  return (
    <Page
      title={t("tokens.title")}
      description={t("tokens.hint")}
      actions={
        <Button leftSection={<IconPlus size={16} aria-hidden />} onClick={() => setCreating(true)}>
          {t("tokens.new")}
        </Button>
      }
    >
      <QueryState query={query}>
        {({ apiTokens }) => (
          <DataTable
            label={t("tokens.title")}
            rows={apiTokens}
            columns={[
              {
                header: t("name"),
                cell: (token) => <NameCell name={token.name} detail={rightsOf(token)} />,
              },
              { header: t("lastUsed"), visibleFrom: "sm", cell: (token) => <RelativeTime time={token.lastUsedAt} /> },
              {
                header: t("tokens.expires"),
                cell: ({ expiresAt }) =>
                  expiresAt && Date.parse(expiresAt) < Date.now() ? (
                    <StatusBadge status="EXPIRED" />
                  ) : (
                    <RelativeTime time={expiresAt} />
                  ),
              },
            ]}
            actions={(token) => (
              <IconButton icon={IconTrash} label={t("tokens.revoke")} onClick={() => askRevoke(token)} />
            )}
            empty={<EmptyState icon={IconKey} title={t("tokens.empty")} description={t("tokens.emptyHint")} />}
          />
        )}
      </QueryState>
      {creating && <NewTokenDialog onClose={() => setCreating(false)} onCreated={setSecret} />}
      {secret && (
        <SecretDialog
          title={t("tokens.createdTitle")}
          hint={t("tokens.createdHint")}
          label={t("tokens.token")}
          value={secret}
          onClose={() => setSecret(undefined)}
        />
      )}
    </Page>
  );
}

const lifetimes = [7, 30, 90, 365];

function NewTokenDialog({ onClose, onCreated }: { onClose(): void; onCreated(token: string): void }) {
  const { t } = useTranslation("people");
  const form = useForm({
    initialValues: { name: "", readOnly: false, runOnly: false, tag: "", days: "90" },
    validate: { name: isNotEmpty(t("required")) },
  });
  const create = useAction(CreateApiToken, { form });
  async function submit({ days, ...values }: typeof form.values) {
    const expiresAt = days === "never" ? null : new Date(Date.now() + Number(days) * day).toISOString();
    const data = await create.run({ input: { ...values, expiresAt } });
    if (!data) return;
    onClose();
    onCreated(data.createApiToken.token);
  }
  return (
    <FormDialog
      title={t("tokens.new")}
      onClose={onClose}
      onSubmit={form.onSubmit(submit)}
      submitLabel={t("create")}
      pending={create.pending}
    >
      <TextInput label={t("name")} description={t("tokens.nameHint")} data-autofocus {...form.getInputProps("name")} />
      <Select
        label={t("tokens.expires")}
        allowDeselect={false}
        data={[
          ...lifetimes.map((days) => ({ value: String(days), label: t("tokens.afterDays", { days }) })),
          { value: "never", label: t("never") },
        ]}
        {...form.getInputProps("days")}
      />
      <Switch
        label={t("tokens.readOnly")}
        description={t("tokens.readOnlyHint")}
        {...form.getInputProps("readOnly", { type: "checkbox" })}
      />
      <Switch
        label={t("tokens.runOnly")}
        description={t("tokens.runOnlyHint")}
        {...form.getInputProps("runOnly", { type: "checkbox" })}
      />
      <TagField {...form.getInputProps("tag")} />
    </FormDialog>
  );
}
