import { Group } from "@mantine/core";
import { IconBooks, IconPlus, IconTrash } from "@tabler/icons-react";
import { useNavigate } from "@tanstack/react-router";
import { useState } from "react";
import { useTranslation } from "react-i18next";
import { useQuery } from "urql";
import { graphql } from "@/api/graphql";
import { useCreateBlocked } from "@/api/permissions";
import { useAction } from "@/api/useAction";
import { ShareButton } from "@/features/sharing/ShareButton";
import { confirm } from "@/ui/ConfirmDialog";
import { DataTable, NameCell } from "@/ui/DataTable";
import { EmptyState } from "@/ui/EmptyState";
import { IconButton } from "@/ui/IconButton";
import { TextLink } from "@/ui/links";
import { Page } from "@/ui/Page";
import { PrivateBadge } from "@/ui/PrivateBadge";
import { QueryState } from "@/ui/QueryState";
import { ReasonedButton } from "@/ui/ReasonedButton";
import { BaseDialog } from "./BaseDialog";
import { type Base, BaseFields } from "./queries";

const Bases = graphql(`query KnowledgeBases { knowledgeBases { ...BaseFields } }`, [BaseFields]);
const DeleteBase = graphql(`mutation DeleteKnowledgeBase($id: ID!) { deleteKnowledgeBase(id: $id) }`);

export function KnowledgeBasesPage() {
  const { t } = useTranslation("knowledge");
  const navigate = useNavigate();
  const query = useQuery({ query: Bases });
  const remove = useAction(DeleteBase, { mayStopSchedules: true });
  const blocked = useCreateBlocked("knowledge");
  const [creating, setCreating] = useState(false);

  async function askToDelete({ id, name }: Base) {
    const sure = await confirm({ title: t("deleteNamedTitle", { name }), message: t("deleteMessage") });
    if (sure) await remove.run({ id });
  }

  const create = (
    <ReasonedButton
      disabledReason={blocked}
      leftSection={<IconPlus size={16} aria-hidden />}
      onClick={() => setCreating(true)}
    >
      {t("new")}
    </ReasonedButton>
  );
  return (
    <Page title={t("title")} description={t("intro")} actions={Boolean(query[0].data?.knowledgeBases.length) && create}>
      <QueryState query={query}>
        {({ knowledgeBases }) => (
          <DataTable
            label={t("title")}
            rows={knowledgeBases}
            empty={<EmptyState icon={IconBooks} title={t("empty")} description={t("emptyHint")} action={create} />}
            columns={[
              {
                header: t("name"),
                cell: ({ id, name, description }) => (
                  <NameCell
                    name={
                      <TextLink to="/knowledge/$baseId" params={{ baseId: id }}>
                        {name}
                      </TextLink>
                    }
                    detail={description}
                  />
                ),
              },
              {
                header: t("matches"),
                visibleFrom: "sm",
                width: 260,
                cell: (base) => (
                  <Group gap="xs">
                    {t(base.embeddingModelId && !base.embeddingProblem ? "byMeaning" : "byWords")}
                    {base.private && <PrivateBadge />}
                  </Group>
                ),
              },
              { header: t("owner"), visibleFrom: "md", width: 180, cell: ({ owner }) => owner.name },
            ]}
            actions={(base) => (
              <>
                <ShareButton compact resourceId={base.id} name={base.name} />
                <IconButton
                  icon={IconTrash}
                  label={t("deleteNamed", { name: base.name })}
                  disabledReason={base.canEdit ? null : t("viewOnly")}
                  onClick={() => askToDelete(base)}
                />
              </>
            )}
          />
        )}
      </QueryState>
      {creating && (
        <BaseDialog
          onClose={() => setCreating(false)}
          onSaved={(baseId) => navigate({ to: "/knowledge/$baseId", params: { baseId } })}
        />
      )}
    </Page>
  );
}
