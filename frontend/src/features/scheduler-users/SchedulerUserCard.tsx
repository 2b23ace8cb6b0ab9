import { List, SimpleGrid, Text, VisuallyHidden } from "@mantine/core";
import { IconCircleCheckFilled, IconCircleDashed, IconPencil, IconTrash } from "@tabler/icons-react";
import { useTranslation } from "react-i18next";
import { graphql } from "@/api/graphql";
import { useAction } from "@/api/useAction";
import { ShareButton } from "@/features/sharing/ShareButton";
import { formatList } from "@/lib/format";
import { confirm } from "@/ui/ConfirmDialog";
import { Fact, Facts } from "@/ui/Facts";
import { IconButton } from "@/ui/IconButton";
import { Section } from "@/ui/Section";
import { StatusBadge, statusFill } from "@/ui/StatusBadge";
import type { SchedulerUser } from "./queries";

const Delete = graphql(`mutation DeleteSchedulerUser($id: ID!) { deleteSchedulerUser(id: $id) }`);

export function SchedulerUserCard({ user, onEdit }: { user: SchedulerUser; onEdit(): void }) {
  const { t } = useTranslation("schedulerUsers");
  const { id, name, teamIds, processIds } = user;
  const remove = useAction(Delete, { mayStopSchedules: true });
  const open = user.checklist.filter(({ done }) => !done).length;
  const names = (things: { name: string }[]) => formatList(things.map((thing) => thing.name)) || t("none");
  const defaults = [
    teamIds.length > 0 && t("teamCount", { count: teamIds.length }),
    processIds.length > 0 && t("processCount", { count: processIds.length }),
    user.global && t("everyone"),
  ].filter((text) => text !== false);

  async function askToDelete() {
    const sure = await confirm({ title: t("deleteTitle", { name }), message: t("deleteMessage") });
    if (sure) await remove.run({ id });
  }

  return (
    <Section
      title={name}
      description={user.description}
      actions={
        <>
          <StatusBadge
            status={open ? "WARNING" : "ACTIVE"}
            label={open ? t("stepsLeft", { count: open }) : t("ready")}
          />
          {user.canEdit && (
            <>
              <ShareButton resourceId={id} name={name} />
              <IconButton icon={IconPencil} label={t("edit")} onClick={onEdit} />
              <IconButton icon={IconTrash} label={t("delete")} onClick={askToDelete} />
            </>
          )}
        </>
      }
    >
      <SimpleGrid cols={{ base: 1, md: open ? 2 : 1 }} style={{ alignItems: "start" }}>
        <Facts>
          <Fact label={t("role")}>{user.role?.name ?? t("none")}</Fact>
          <Fact label={t("runAs.title")}>{names(user.runAsUsers)}</Fact>
          <Fact label={t("pools")}>{names(user.pools)}</Fact>
          <Fact label={t("defaultFor")}>{formatList(defaults) || t("none")}</Fact>
        </Facts>
        {open > 0 && <Checklist checks={user.checklist} />}
      </SimpleGrid>
    </Section>
  );
}

function Checklist({ checks }: { checks: SchedulerUser["checklist"] }) {
  const { t } = useTranslation("schedulerUsers");
  return (
    <List size="sm" spacing={4} aria-label={t("checklist")} styles={{ itemWrapper: { alignItems: "flex-start" } }}>
      {checks.map(({ item, done }) => {
        const Glyph = done ? IconCircleCheckFilled : IconCircleDashed;
        const icon = <Glyph size={18} color={statusFill(done ? "COMPLETED" : "WARNING")} display="block" aria-hidden />;
        return (
          <List.Item key={item} icon={icon}>
            <VisuallyHidden>{done ? t("done") : t("toDo")}: </VisuallyHidden>
            <Text span inherit c={done ? "dimmed" : undefined}>
              {done ? t(`check.${item}`) : t(`fix.${item}`)}
            </Text>
          </List.Item>
        );
      })}
    </List>
  );
}
