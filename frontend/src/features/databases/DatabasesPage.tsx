import { Group } from "@mantine/core";
import { IconDatabase, IconLink, IconPlus, IconTrash, IconUpload } from "@tabler/icons-react";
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
import { DatabaseDialog } from "./DatabaseDialog";
import { ImportDialog } from "./ImportDialog";
import { LinkDialog } from "./LinkDialog";
import { type Database, DatabaseFields } from "./queries";

const Databases = graphql(`query Databases { databases { ...DatabaseFields } }`, [DatabaseFields]);
const DeleteDatabase = graphql(`mutation DeleteDatabase($id: ID!) { deleteDatabase(id: $id) }`);

export function DatabasesPage() {
  const { t } = useTranslation("databases");
  const navigate = useNavigate();
  const query = useQuery({ query: Databases });
  const remove = useAction(DeleteDatabase, { mayStopSchedules: true });
  const blocked = useCreateBlocked("databases");
  const [dialog, setDialog] = useState<"connect" | "import" | "link">();
  const close = () => setDialog(undefined);
  const open = (databaseId: string) => navigate({ to: "/databases/$databaseId", params: { databaseId } });

  async function askToDelete({ id, name, kind }: Database) {
    const message = t(kind === "UPLOAD" ? "deleteUploaded" : "deleteOutside");
    const sure = await confirm({ title: t("deleteNamedTitle", { name }), message });
    if (sure) await remove.run({ id });
  }

  const create = (
    <>
      <ReasonedButton
        variant="default"
        disabledReason={blocked}
        leftSection={<IconUpload size={16} aria-hidden />}
        onClick={() => setDialog("import")}
      >
        {t("import.open")}
      </ReasonedButton>
      <ReasonedButton
        variant="default"
        disabledReason={blocked}
        leftSection={<IconLink size={16} aria-hidden />}
        onClick={() => setDialog("link")}
      >
        {t("link.open")}
      </ReasonedButton>
      <ReasonedButton
        disabledReason={blocked}
        leftSection={<IconPlus size={16} aria-hidden />}
        onClick={() => setDialog("connect")}
      >
        {t("connect")}
      </ReasonedButton>
    </>
  );
  return (
    <Page title={t("title")} description={t("intro")} actions={Boolean(query[0].data?.databases.length) && create}>
      <QueryState query={query}>
        {({ databases }) => (
          <DataTable
            label={t("title")}
            rows={databases}
            empty={<EmptyState icon={IconDatabase} title={t("empty")} description={t("emptyHint")} action={create} />}
            columns={[
              {
                header: t("name"),
                cell: ({ id, name, description, address }) => (
                  <NameCell
                    name={
                      <TextLink to="/databases/$databaseId" params={{ databaseId: id }}>
                        {name}
                      </TextLink>
                    }
                    detail={description || address}
                  />
                ),
              },
              {
                header: t("kind.title"),
                visibleFrom: "sm",
                width: 240,
                cell: (database) => (
                  <Group gap="xs">
                    {t(`kind.${database.kind}`)}
                    {database.private && <PrivateBadge />}
                  </Group>
                ),
              },
              { header: t("owner"), visibleFrom: "md", width: 180, cell: ({ owner }) => owner.name },
            ]}
            actions={(database) => (
              <>
                <ShareButton compact resourceId={database.id} name={database.name} />
                <IconButton
                  icon={IconTrash}
                  label={t("deleteNamed", { name: database.name })}
                  disabledReason={database.canEdit ? null : t("viewOnly")}
                  onClick={() => askToDelete(database)}
                />
              </>
            )}
          />
        )}
      </QueryState>
      {dialog === "connect" && <DatabaseDialog onClose={close} onSaved={open} />}
      {dialog === "import" && <ImportDialog onClose={close} onImported={open} />}
      {dialog === "link" && <LinkDialog onClose={close} onSaved={open} />}
    </Page>
  );
}
