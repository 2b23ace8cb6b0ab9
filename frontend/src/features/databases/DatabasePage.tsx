import { Alert, Button } from "@mantine/core";
import { IconAlertTriangle, IconEye, IconLink, IconPencil, IconTrash, IconUpload } from "@tabler/icons-react";
import { useParams } from "@tanstack/react-router";
import { type ComponentType, useState } from "react";
import { useTranslation } from "react-i18next";
import { useQuery } from "urql";
import { graphql } from "@/api/graphql";
import { useAction } from "@/api/useAction";
import { useViewer } from "@/api/viewer";
import { ShareButton } from "@/features/sharing/ShareButton";
import { capitalize } from "@/lib/errors";
import { confirm } from "@/ui/ConfirmDialog";
import { NotFound } from "@/ui/Fallbacks";
import { IconButton } from "@/ui/IconButton";
import { Page } from "@/ui/Page";
import { PrivateBadge } from "@/ui/PrivateBadge";
import { QueryState } from "@/ui/QueryState";
import { Section } from "@/ui/Section";
import { type Catalog, CatalogFields, SchemaQuery } from "./catalog";
import { DatabaseDialog } from "./DatabaseDialog";
import { ImportDialog } from "./ImportDialog";
import { LinkDialog } from "./LinkDialog";
import { LinkedTables } from "./LinkedTables";
import { LinkFields } from "./link";
import { type AnsweredQuery, QueryConsole, useConsole } from "./QueryConsole";
import { type Database, DatabaseFields } from "./queries";
import { SchemaBrowser } from "./SchemaBrowser";

const DatabaseQuery = graphql(`query Database($id: ID!) { database(id: $id) { ...DatabaseFields ...CatalogFields } }`, [
  DatabaseFields,
  CatalogFields,
]);
const LinksQuery = graphql(`query DatabaseLinks($id: ID!) { database(id: $id) { linkedTables { ...LinkFields } } }`, [
  LinkFields,
]);
const DeleteTable = graphql(`
  mutation DeleteDatabaseTable($id: ID!, $table: String!) { deleteDatabaseTable(id: $id, table: $table) { id } }
`);

interface DatabasePageProps {
  /** What a query can be made into. The route supplies it, since dashboards build on this folder. */
  NextSteps: ComponentType<AnsweredQuery>;
}

export function DatabasePage({ NextSteps }: DatabasePageProps) {
  const { databaseId } = useParams({ from: "/_app/databases/$databaseId" });
  const query = useQuery({ query: DatabaseQuery, variables: { id: databaseId } });
  return (
    <QueryState query={query}>
      {({ database }) =>
        database ? <Details key={database.id} database={database} NextSteps={NextSteps} /> : <NotFound />
      }
    </QueryState>
  );
}

function Details({ database, NextSteps }: DatabasePageProps & { database: Database & Catalog }) {
  const { t } = useTranslation("databases");
  const { id, name, kind, canEdit } = database;
  // Apart from the rest, because a database that does not answer takes a while to say so.
  const tables = useQuery({ query: SchemaQuery, variables: { id } });
  const remove = useAction(DeleteTable, { mayStopSchedules: true });
  const sqlConsole = useConsole(id);
  const [dialog, setDialog] = useState<"edit" | "import" | "link">();
  const close = () => setDialog(undefined);
  const takesFiles = canEdit && kind === "UPLOAD";
  const [linked, reloadLinks] = useQuery({ query: LinksQuery, variables: { id }, pause: kind !== "UPLOAD" });
  const links = linked.data?.database?.linkedTables ?? [];
  const viewer = useViewer();
  const takesLinks = takesFiles && (viewer.admin || viewer.id === database.owner.id);

  async function askToDelete(table: string) {
    const question = { title: t("deleteNamedTitle", { name: table }), message: t("deleteTable") };
    const sure = await confirm(question);
    if (sure) await remove.run({ id, table });
  }

  return (
    <Page
      title={name}
      badge={database.private && <PrivateBadge />}
      description={[t(`kind.${kind}`), database.address, database.description].filter(Boolean).join(" · ")}
      back={{ label: t("title"), link: { to: "/databases" } }}
      actions={
        <>
          <ShareButton resourceId={id} name={name} />
          {canEdit && (
            <Button
              variant="default"
              leftSection={<IconPencil size={16} aria-hidden />}
              onClick={() => setDialog("edit")}
            >
              {t("edit")}
            </Button>
          )}
        </>
      }
    >
      {links.length > 0 && (
        <LinkedTables databaseId={id} links={links} canRefresh={canEdit} onOutdated={() => reloadLinks()} />
      )}
      <Section
        title={t("tables")}
        actions={
          takesFiles && (
            <>
              {takesLinks && (
                <Button
                  size="xs"
                  variant="default"
                  leftSection={<IconLink size={14} aria-hidden />}
                  onClick={() => setDialog("link")}
                >
                  {t("link.open")}
                </Button>
              )}
              <Button
                size="xs"
                variant="default"
                leftSection={<IconUpload size={14} aria-hidden />}
                onClick={() => setDialog("import")}
              >
                {t("import.open")}
              </Button>
            </>
          )
        }
      >
        <QueryState query={tables}>
          {({ database: read }) =>
            read?.schema.problem ? (
              <Alert color="red" icon={<IconAlertTriangle aria-hidden />} title={t("unreachable")}>
                {capitalize(read.schema.problem)}
              </Alert>
            ) : (
              read && (
                <SchemaBrowser
                  schema={read.schema}
                  catalog={database}
                  canEdit={canEdit}
                  actions={(table) => (
                    <>
                      <IconButton
                        icon={IconEye}
                        label={t("peek", { name: table.name })}
                        onClick={() => sqlConsole.run(`SELECT * FROM ${table.name}`)}
                      />
                      {takesFiles && !links.some((link) => link.name === table.name) && (
                        <IconButton
                          icon={IconTrash}
                          label={t("deleteNamed", { name: table.name })}
                          onClick={() => askToDelete(table.name)}
                        />
                      )}
                    </>
                  )}
                />
              )
            )
          }
        </QueryState>
      </Section>
      <QueryConsole {...sqlConsole} kind={kind} NextSteps={NextSteps} />
      {dialog === "edit" && <DatabaseDialog database={database} onClose={close} onSaved={close} />}
      {dialog === "import" && <ImportDialog databaseId={id} onClose={close} onImported={close} />}
      {dialog === "link" && <LinkDialog databaseId={id} onClose={close} onSaved={close} />}
    </Page>
  );
}
