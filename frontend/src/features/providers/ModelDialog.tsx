import { Autocomplete, Checkbox, Group, NativeSelect, SimpleGrid, Switch } from "@mantine/core";
import { useForm } from "@mantine/form";
import { useEffect } from "react";
import { useTranslation } from "react-i18next";
import { useMutation, useQuery } from "urql";
import { graphql } from "@/api/graphql";
import { queryOnce } from "@/api/queryOnce";
import { useAction } from "@/api/useAction";
import { useEdit } from "@/api/useEdit";
import { useMoney } from "@/features/usage/useMoney";
import { Choice } from "@/ui/Choice";
import { FormDialog } from "@/ui/FormDialog";
import { LimitInput } from "@/ui/LimitInput";
import { NumberField } from "@/ui/NumberField";
import { EffortSelect } from "./EffortSelect";
import { efforts } from "./effort";
import { ChatModelsQuery, type Model, type Provider, ProvidersQuery, TestProvider } from "./queries";

const CreateModel = graphql(`mutation CreateModel($input: CreateModelInput!) { createModel(input: $input) { id } }`);
const UpdateModel = graphql(`
  mutation UpdateModel($id: ID!, $input: UpdateModelInput!) { updateModel(id: $id, input: $input) { id } }
`);

const blank: Model = {
  revision: "",
  id: "",
  name: "",
  kind: "CHAT",
  everyone: true,
  images: false,
  efforts: [],
  defaultEffort: "AUTO",
  maxOutputTokens: 0,
  inputPrice: 0,
  outputPrice: 0,
  priced: false,
  fallbackModelId: "",
};

type Typed = string | number;

/** An empty price is unknown, and 0 is free. */
function valuesOf({ revision: _, priced, inputPrice, outputPrice, ...rest }: Model) {
  const shown = (price: number): Typed => (priced || price ? price : "");
  return { ...rest, inputPrice: shown(inputPrice), outputPrice: shown(outputPrice) };
}

const priceOf = (typed: Typed) => (typed === "" ? undefined : Number(typed));

function inputOf({ id: _, kind: __, ...typed }: ReturnType<typeof valuesOf>) {
  return { ...typed, inputPrice: priceOf(typed.inputPrice), outputPrice: priceOf(typed.outputPrice) };
}

async function read({ id }: Model) {
  const { providers } = await queryOnce(ProvidersQuery, {});
  return providers.flatMap(({ models }) => models).find((model) => model.id === id);
}

interface ModelDialogProps {
  provider: Provider;
  /** Absent for a new one. */
  model?: Model;
  onClose(): void;
}

export function ModelDialog({ provider, model, onClose }: ModelDialogProps) {
  const { t } = useTranslation("providers");
  const { currency } = useMoney();
  const form = useForm({ initialValues: valuesOf(model ?? blank) });
  const create = useAction(CreateModel, { form });
  const update = useEdit(UpdateModel, { form, stored: model, valuesOf, read, success: t("saved") });
  const [{ data: others }] = useQuery({ query: ChatModelsQuery });
  const [listing, list] = useMutation(TestProvider);
  useEffect(() => {
    void list({ input: { id: provider.id } }, { refresh: false });
  }, [list, provider.id]);
  const offered = listing.data?.testProvider;

  function pick(name: string) {
    const known = offered?.models.find((candidate) => candidate.name === name);
    if (known && !model) form.setValues(known);
  }

  const { id, kind } = form.values;
  const chat = kind === "CHAT";
  async function save() {
    const saved = model
      ? await update.run((values) => ({ id, input: inputOf(values) }))
      : await create.run({ input: { ...inputOf(form.values), kind, providerId: provider.id } });
    if (saved) onClose();
  }

  return (
    <FormDialog
      title={model ? t("model.edit") : t("model.addFrom", { provider: provider.name })}
      size="lg"
      onClose={onClose}
      onSubmit={save}
      pending={create.pending || update.pending}
    >
      <Autocomplete
        label={t("model.name")}
        description={offered?.error ? t("model.notListed", { error: offered.error }) : t("model.nameHint")}
        data={[...new Set(offered?.models.map(({ name }) => name))]}
        limit={100}
        onOptionSubmit={pick}
        {...form.getInputProps("name")}
      />
      {provider.kind !== "ANTHROPIC" && (
        <NativeSelect
          label={t("model.use")}
          disabled={model !== undefined}
          data={(["CHAT", "EMBEDDING"] as const).map((value) => ({ value, label: t(`model.${value}`) }))}
          {...form.getInputProps("kind")}
        />
      )}
      <SimpleGrid cols={{ base: 1, xs: 2 }} spacing="sm">
        <NumberField
          label={t("model.inputPrice")}
          description={t("model.priceHint", { currency })}
          placeholder={t("model.unpriced")}
          {...form.getInputProps("inputPrice")}
        />
        {chat && (
          <NumberField
            label={t("model.outputPrice")}
            description={t("model.priceHint", { currency })}
            placeholder={t("model.unpriced")}
            {...form.getInputProps("outputPrice")}
          />
        )}
      </SimpleGrid>
      {chat && (
        <>
          <Checkbox.Group
            label={t("model.efforts")}
            description={t("model.effortsHint")}
            {...form.getInputProps("efforts")}
          >
            <Group gap="sm" mt={6}>
              {efforts.map((level) => (
                <Checkbox key={level} value={level} label={t(`effort.${level}`)} />
              ))}
            </Group>
          </Checkbox.Group>
          <SimpleGrid cols={{ base: 1, xs: 2 }} spacing="sm">
            <LimitInput
              label={t("model.cap")}
              description={t("model.capHint")}
              placeholder={t("model.capDefault")}
              whole
              {...form.getInputProps("maxOutputTokens")}
            />
            <EffortSelect
              label={t("model.defaultEffort")}
              description={t("model.defaultEffortHint")}
              offered={efforts.filter((level) => form.values.efforts.includes(level))}
              value={form.values.defaultEffort}
              onChange={(level) => form.setFieldValue("defaultEffort", level)}
            />
          </SimpleGrid>
          <Choice
            label={t("model.fallback")}
            description={t("model.fallbackHint")}
            placeholder={t("none")}
            clearable
            options={others?.models.filter((other) => other.id !== id)}
            {...form.getInputProps("fallbackModelId")}
          />
          <Switch label={t("model.images")} {...form.getInputProps("images", { type: "checkbox" })} />
        </>
      )}
      <Switch
        label={t("model.everyone")}
        description={t("model.everyoneHint")}
        {...form.getInputProps("everyone", { type: "checkbox" })}
      />
    </FormDialog>
  );
}
