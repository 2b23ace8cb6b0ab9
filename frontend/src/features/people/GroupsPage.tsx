import { Button } from "@mantine/core";
import { IconPencil, IconPlus, IconTrash, IconUsersGroup } from "@tabler/icons-react";
import { useState } from "react";
import { useTranslation } from "react-i18next";
import { useQuery } from "urql";
import { graphql } from "@/api/graphql";
import { useAction } from "@/api/useAction";
import { confirm } from "@/ui/ConfirmDialog";
import { DataTable, NameCell } from "@/ui/DataTable";
import { EmptyState } from "@/ui/EmptyState";
import { IconButton } from "@/ui/IconButton";
import { TextLink } from "@/ui/links";
import { Page } from "@/ui/Page";
import { QueryState } from "@/ui/QueryState";
import { GroupDialog, GroupFragment, type GroupRow } from "./GroupDialog";

const Groups = graphql(`query Groups { groups { ...GroupRow } }`, [GroupFragment]);
const DeleteGroup = graphql(`mutation DeleteGroup($id: ID!) { deleteGroup(id: $id) }`);

export function GroupsPage() {
  const { t } = useTranslation("people");
  const query = useQuery({ query: Groups });
  const remove = useAction(DeleteGroup, { mayStopSchedules: true });
  const [edited, setEdited] = useState<{ group?: GroupRow }>();

  async function askDelete({ id, name }: GroupRow) {
    const sure = await confirm({ title: t("deleteTitle", { name }), message: t("groups.deleteMessage") });
    if (sure) await remove.run({ id });
  }

  return (
    <Page
      title={t("groups.title")}
      description={t("groups.hint")}
      actions={
        <Button leftSection={<IconPlus size={16} aria-hidden />} onClick={() => setEdited({})}>
          {t("groups.new")}
        </Button>
      }
    >
      <QueryState query={query}>
        {({ groups }) => (
          <DataTable
            label={t("groups.title")}
            rows={groups}
            columns={[
              { header: t("name"), cell: (group) => <NameCell name={group.name} detail={group.description} /> },
              {
                header: t("members"),
                cell: ({ id, memberCount }) => (
                  <TextLink to="/settings/users" search={{ group: id }}>
                    {t("userCount", { count: memberCount })}
                  </TextLink>
                ),
              },
              {
                header: t("groups.managed"),
                visibleFrom: "sm",
                cell: ({ oidcName }) => (oidcName ? t("groups.byProvider", { name: oidcName }) : t("groups.byHand")),
              },
            ]}
            actions={(group) => (
              <>
                <IconButton icon={IconPencil} label={t("edit")} onClick={() => setEdited({ group })} />
                <IconButton icon={IconTrash} label={t("delete")} onClick={() => askDelete(group)} />
              </>
            )}
            empty={<EmptyState icon={IconUsersGroup} title={t("groups.empty")} description={t("groups.emptyHint")} />}
          />
        )}
      </QueryState>
      {edited && <GroupDialog group={edited.group} onClose={() => setEdited(undefined)} />}
    </Page>
  );
}
