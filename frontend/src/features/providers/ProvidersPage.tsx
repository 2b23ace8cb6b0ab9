import { Button, Text } from "@mantine/core";
import { IconCpu, IconPencil, IconPlus, IconTrash } from "@tabler/icons-react";
import { useState } from "react";
import { useTranslation } from "react-i18next";
import { useQuery } from "urql";
import { graphql } from "@/api/graphql";
import { useAction } from "@/api/useAction";
import { ShareButton } from "@/features/sharing/ShareButton";
import { useMoney } from "@/features/usage/useMoney";
import { confirm } from "@/ui/ConfirmDialog";
import { DataTable, NameCell } from "@/ui/DataTable";
import { EmptyState } from "@/ui/EmptyState";
import { IconButton } from "@/ui/IconButton";
import { Page } from "@/ui/Page";
import { QueryState } from "@/ui/QueryState";
import { Section } from "@/ui/Section";
import { ModelDialog } from "./ModelDialog";
import { ProviderDialog } from "./ProviderDialog";
import { type Model, type Provider, ProvidersQuery } from "./queries";

const DeleteProvider = graphql(`mutation DeleteProvider($id: ID!) { deleteProvider(id: $id) }`);
const DeleteModel = graphql(`mutation DeleteModel($id: ID!) { deleteModel(id: $id) }`);

type Dialog = { of: "provider"; provider?: Provider } | { of: "model"; providerId: string; model?: Model };

export function ProvidersPage() {
  const { t } = useTranslation("providers");
  const query = useQuery({ query: ProvidersQuery });
  const [dialog, setDialog] = useState<Dialog>();
  const close = () => setDialog(undefined);
  const providers = query[0].data?.providers ?? [];
  const modelsProvider = providers.find(({ id }) => dialog?.of === "model" && id === dialog.providerId);
  const add = (
    <Button leftSection={<IconPlus size={16} aria-hidden />} onClick={() => setDialog({ of: "provider" })}>
      {t("provider.add")}
    </Button>
  );

  return (
    <Page title={t("title")} description={t("intro")} actions={providers.length > 0 && add}>
      <QueryState query={query}>
        {() =>
          providers.length === 0 ? (
            <EmptyState icon={IconCpu} title={t("empty")} description={t("emptyHint")} action={add} />
          ) : (
            providers.map((provider) => <ProviderCard key={provider.id} provider={provider} onOpen={setDialog} />)
          )
        }
      </QueryState>
      {dialog?.of === "provider" && (
        <ProviderDialog
          provider={dialog.provider}
          onClose={close}
          onCreated={(providerId) => setDialog({ of: "model", providerId })}
        />
      )}
      {dialog?.of === "model" && modelsProvider && (
        <ModelDialog provider={modelsProvider} model={dialog.model} onClose={close} />
      )}
    </Page>
  );
}

function ProviderCard({ provider, onOpen }: { provider: Provider; onOpen(dialog: Dialog): void }) {
  const { t } = useTranslation("providers");
  const { money } = useMoney();
  const deleteProvider = useAction(DeleteProvider, { mayStopSchedules: true });
  const deleteModel = useAction(DeleteModel, { mayStopSchedules: true });
  const { id: providerId, name, maxConcurrentCalls } = provider;

  async function removeProvider() {
    const sure = await confirm({ title: t("deleteTitle", { name }), message: t("provider.deleteMessage") });
    if (sure) await deleteProvider.run({ id: providerId });
  }
  async function removeModel({ id, name }: Model) {
    const sure = await confirm({ title: t("deleteTitle", { name }), message: t("model.deleteMessage") });
    if (sure) await deleteModel.run({ id });
  }

  const facts = [
    t(`kind.${provider.kind}`),
    provider.baseUrl,
    maxConcurrentCalls > 0 && t("provider.atOnce", { count: maxConcurrentCalls }),
  ];
  return (
    <Section
      title={name}
      description={facts.filter(Boolean).join(" · ")}
      actions={
        <>
          <Button variant="default" size="xs" onClick={() => onOpen({ of: "model", providerId })}>
            {t("model.add")}
          </Button>
          <IconButton
            icon={IconPencil}
            label={t("editNamed", { name })}
            onClick={() => onOpen({ of: "provider", provider })}
          />
          <IconButton icon={IconTrash} label={t("deleteNamed", { name })} onClick={removeProvider} />
        </>
      }
    >
      <DataTable
        plain
        label={t("model.of", { provider: name })}
        rows={provider.models}
        empty={
          <Text size="sm" c="dimmed">
            {t("model.none")}
          </Text>
        }
        columns={[
          {
            header: t("model.name"),
            cell: (model) => <NameCell name={model.name} detail={t(`model.${model.kind}`)} />,
          },
          {
            header: t("model.prices"),
            visibleFrom: "sm",
            cell: ({ inputPrice, outputPrice, priced }) =>
              priced ? `${money(inputPrice)} / ${money(outputPrice)}` : t("model.unpriced"),
          },
          {
            header: t("model.usableBy"),
            visibleFrom: "sm",
            cell: (model) => t(model.everyone ? "model.byEveryone" : "model.byGrant"),
          },
        ]}
        actions={(model) => (
          <>
            {!model.everyone && <ShareButton compact resourceId={model.id} name={model.name} />}
            <IconButton
              icon={IconPencil}
              label={t("editNamed", { name: model.name })}
              onClick={() => onOpen({ of: "model", providerId, model })}
            />
            <IconButton
              icon={IconTrash}
              label={t("deleteNamed", { name: model.name })}
              onClick={() => removeModel(model)}
            />
          </>
        )}
      />
    </Section>
  );
}
