import { Alert, Button } from "@mantine/core";
import { IconAlertTriangle, IconFiles, IconPencil } from "@tabler/icons-react";
import { useParams } from "@tanstack/react-router";
import { useState } from "react";
import { useTranslation } from "react-i18next";
import { useQuery } from "urql";
import { graphql } from "@/api/graphql";
import { useAction } from "@/api/useAction";
import { ShareButton } from "@/features/sharing/ShareButton";
import { capitalize } from "@/lib/errors";
import { confirm } from "@/ui/ConfirmDialog";
import { EmptyState } from "@/ui/EmptyState";
import { NotFound } from "@/ui/Fallbacks";
import { Page } from "@/ui/Page";
import { PrivateBadge } from "@/ui/PrivateBadge";
import { QueryState } from "@/ui/QueryState";
import { Section } from "@/ui/Section";
import { AddDocuments } from "./AddDocuments";
import { BaseDialog } from "./BaseDialog";
import { DocumentTable } from "./DocumentTable";
import { PassageSearch } from "./PassageSearch";
import { BaseFields, type Document, DocumentFields } from "./queries";

const BaseQuery = graphql(
  `query KnowledgeBase($id: ID!) { knowledgeBase(id: $id) { ...BaseFields documents { ...DocumentFields } } }`,
  [BaseFields, DocumentFields],
);
const DeleteDocument = graphql(`mutation DeleteDocument($id: ID!) { deleteDocument(id: $id) }`);

export function KnowledgeBasePage() {
  const { t } = useTranslation("knowledge");
  const { baseId } = useParams({ from: "/_app/knowledge/$baseId" });
  const query = useQuery({ query: BaseQuery, variables: { id: baseId } });
  const remove = useAction(DeleteDocument, { mayStopSchedules: true });
  const [editing, setEditing] = useState(false);
  const close = () => setEditing(false);

  async function askToDelete({ id, name }: Document) {
    const sure = await confirm({ title: t("deleteNamedTitle", { name }), message: t("deleteDocument") });
    if (sure) await remove.run({ id });
  }

  return (
    <QueryState query={query}>
      {({ knowledgeBase: base }) =>
        base ? (
          <Page
            title={base.name}
            badge={base.private && <PrivateBadge />}
            description={base.description}
            back={{ label: t("title"), link: { to: "/knowledge" } }}
            actions={
              <>
                <ShareButton resourceId={base.id} name={base.name} />
                {base.canEdit && (
                  <Button
                    variant="default"
                    leftSection={<IconPencil size={16} aria-hidden />}
                    onClick={() => setEditing(true)}
                  >
                    {t("edit")}
                  </Button>
                )}
              </>
            }
          >
            {base.embeddingProblem && (
              <Alert color="orange" icon={<IconAlertTriangle aria-hidden />} title={t("embeddingProblem")}>
                {capitalize(base.embeddingProblem)}
              </Alert>
            )}
            <Section title={t("documents")} actions={base.canEdit && <AddDocuments knowledgeBaseId={base.id} />}>
              <DocumentTable
                documents={base.documents}
                onDelete={base.canEdit ? askToDelete : undefined}
                empty={<EmptyState plain icon={IconFiles} title={t("noDocuments")} description={t("formats")} />}
              />
            </Section>
            {base.documents.length > 0 && <PassageSearch baseId={base.id} />}
            {editing && <BaseDialog base={base} onClose={close} onSaved={close} />}
          </Page>
        ) : (
          <NotFound />
        )
      }
    </QueryState>
  );
}
