import { Alert, Button, NativeSelect, PasswordInput, TextInput } from "@mantine/core";
import { useForm } from "@mantine/form";
import { useState } from "react";
import { useTranslation } from "react-i18next";
import { graphql, type Schema } from "@/api/graphql";
import { queryOnce } from "@/api/queryOnce";
import { useAction } from "@/api/useAction";
import { useEdit } from "@/api/useEdit";
import { keysOf } from "@/lib/search";
import { FormDialog } from "@/ui/FormDialog";
import { LimitInput } from "@/ui/LimitInput";
import { type Provider, ProvidersQuery, type ProviderTest, TestProvider } from "./queries";

const CreateProvider = graphql(`
  mutation CreateProvider($input: CreateProviderInput!) { createProvider(input: $input) { id } }
`);
const UpdateProvider = graphql(`
  mutation UpdateProvider($id: ID!, $input: UpdateProviderInput!) { updateProvider(id: $id, input: $input) { id } }
`);

const examples: Record<Schema<"ProviderKind">, string> = {
  OPENAI: "https://api.openai.com/v1",
  ANTHROPIC: "https://api.anthropic.com",
  OPENAI_COMPATIBLE: "http://localhost:11434/v1",
};

interface ProviderDialogProps {
  /** Absent for a new one. */
  provider?: Provider;
  onCreated(id: string): void;
  onClose(): void;
}

function valuesOf(provider?: Provider) {
  return {
    name: provider?.name ?? "",
    kind: provider?.kind ?? "OPENAI_COMPATIBLE",
    baseUrl: provider?.baseUrl ?? "",
    apiKey: "",
    maxConcurrentCalls: provider?.maxConcurrentCalls ?? 100,
  };
}

/** An empty field keeps the stored key. */
function inputOf({ kind: _, apiKey, ...fields }: ReturnType<typeof valuesOf>) {
  return { ...fields, apiKey: apiKey || undefined };
}

export function ProviderDialog({ provider, onCreated, onClose }: ProviderDialogProps) {
  const { t } = useTranslation("providers");
  const [tested, setTested] = useState<ProviderTest>();
  const form = useForm({
    initialValues: valuesOf(provider),
    onValuesChange: () => setTested(undefined),
  });
  const create = useAction(CreateProvider, { form });
  const update = useEdit(UpdateProvider, {
    form,
    stored: provider,
    valuesOf,
    writeOnly: ["apiKey"],
    read: async ({ id }) => (await queryOnce(ProvidersQuery, {})).providers.find((one) => one.id === id),
    success: t("saved"),
  });
  const test = useAction(TestProvider, { form, refresh: false });

  const { kind } = form.values;
  const input = inputOf(form.values);

  async function save() {
    if (provider) {
      const updated = await update.run((values) => ({ id: provider.id, input: inputOf(values) }));
      if (updated) onClose();
      return;
    }
    const created = await create.run({ input: { ...input, kind } });
    if (created) onCreated(created.createProvider.id);
  }

  async function runTest() {
    const data = await test.run({ input: { id: provider?.id, kind, baseUrl: input.baseUrl, apiKey: input.apiKey } });
    setTested(data?.testProvider);
  }

  return (
    <FormDialog
      title={t(provider ? "provider.edit" : "provider.add")}
      size="lg"
      onClose={onClose}
      onSubmit={save}
      pending={create.pending || update.pending}
      secondary={
        <Button variant="default" loading={test.pending} onClick={runTest}>
          {t("test.run")}
        </Button>
      }
    >
      <TextInput label={t("name")} data-autofocus {...form.getInputProps("name")} />
      <NativeSelect
        label={t("provider.kind")}
        disabled={provider !== undefined}
        data={keysOf(examples).map((value) => ({ value, label: t(`kind.${value}`) }))}
        {...form.getInputProps("kind")}
      />
      <TextInput
        label={t("provider.address")}
        description={t(kind === "OPENAI_COMPATIBLE" ? "provider.addressCompatible" : "provider.addressVendor")}
        placeholder={examples[kind]}
        {...form.getInputProps("baseUrl")}
      />
      <PasswordInput
        label={t("provider.key")}
        description={t(provider?.hasApiKey ? "provider.keyKept" : "provider.keyHint")}
        autoComplete="off"
        {...form.getInputProps("apiKey")}
      />
      <LimitInput
        label={t("provider.limit")}
        description={t("provider.limitHint")}
        whole
        {...form.getInputProps("maxConcurrentCalls")}
      />
      {tested && (
        <Alert color={tested.error ? "red" : "green"} title={t(tested.error ? "test.failed" : "test.worked")}>
          {tested.error ?? t("test.models", { count: tested.models.length })}
        </Alert>
      )}
    </FormDialog>
  );
}
