import { type Icon, IconPlus, IconTrash } from "@tabler/icons-react";
import type { LinkOptions } from "@tanstack/react-router";
import { useTranslation } from "react-i18next";
import type { UseQueryResponse } from "urql";
import { confirm } from "@/ui/ConfirmDialog";
import { DataTable, NameCell } from "@/ui/DataTable";
import { EmptyState } from "@/ui/EmptyState";
import { IconButton } from "@/ui/IconButton";
import { ButtonLink, TextLink } from "@/ui/links";
import { Page } from "@/ui/Page";
import { QueryState } from "@/ui/QueryState";
import { RelativeTime } from "@/ui/RelativeTime";

interface Listed {
  rows: {
    id: string;
    name: string;
    description: string;
    canEdit: boolean;
    updatedAt: string;
    owner: { name: string };
  }[];
  viewer: { account: { permissions: { access: string } } | null } | null;
}

interface TargetListPageProps {
  /** The file of its strings. */
  subject: "flows" | "dashboards";
  icon: Icon;
  query: UseQueryResponse<Listed, object>;
  linkTo(id: string): LinkOptions;
  onDelete(variables: { id: string }): Promise<unknown>;
}

/** The list of a kind of target that people build. */
export function TargetListPage({ subject, icon, query, linkTo, onDelete }: TargetListPageProps) {
  const { t } = useTranslation([subject, "targets"]);
  const create = query[0].data?.viewer?.account?.permissions.access === "WRITE" && (
    <ButtonLink to={`/${subject}/new`} leftSection={<IconPlus size={16} aria-hidden />}>
      {t("new")}
    </ButtonLink>
  );

  async function askToDelete({ id, name }: { id: string; name: string }) {
    const sure = await confirm({ title: t("deleteTitle", { name }), message: t("deleteMessage") });
    if (sure) await onDelete({ id });
  }

  return (
    <Page title={t("title")} description={t("about")} actions={Boolean(query[0].data?.rows.length) && create}>
      <QueryState query={query}>
        {({ rows }) => (
          <DataTable
            label={t("title")}
            rows={rows}
            columns={[
              {
                header: t("name"),
                cell: ({ id, name, description }) => (
                  <NameCell name={<TextLink {...linkTo(id)}>{name}</TextLink>} detail={description} />
                ),
              },
              { header: t("owner"), visibleFrom: "sm", width: 200, cell: (row) => row.owner.name },
              {
                header: t("targets:changed"),
                visibleFrom: "sm",
                width: 170,
                cell: (row) => <RelativeTime time={row.updatedAt} />,
              },
            ]}
            actions={(row) =>
              row.canEdit && <IconButton icon={IconTrash} label={t("delete")} onClick={() => askToDelete(row)} />
            }
            empty={
              <EmptyState
                icon={icon}
                title={t("empty")}
                description={t(create ? "emptyHint" : "emptyReadOnly")}
                action={create}
              />
            }
          />
        )}
      </QueryState>
    </Page>
  );
}
