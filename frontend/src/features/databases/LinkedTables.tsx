import { Button, Checkbox, Stack, Text } from "@mantine/core";
import { IconPencil, IconRefresh, IconUnlink } from "@tabler/icons-react";
import { useState } from "react";
import { useTranslation } from "react-i18next";
import { graphql } from "@/api/graphql";
import { useAction } from "@/api/useAction";
import { capitalize } from "@/lib/errors";
import { DataTable, NameCell } from "@/ui/DataTable";
import { FormDialog } from "@/ui/FormDialog";
import { IconButton } from "@/ui/IconButton";
import { RelativeTime } from "@/ui/RelativeTime";
import { Section } from "@/ui/Section";
import { LinkDialog } from "./LinkDialog";
import { type Link, RefreshLink } from "./link";

const Unlink = graphql(`
  mutation DeleteLinkedTable($id: ID!, $keepRows: Boolean) { deleteLinkedTable(id: $id, keepRows: $keepRows) }
`);

interface LinkedTablesProps {
  databaseId: string;
  links: readonly Link[];
  canRefresh: boolean;
  /** Asks for the links again. A refresh that fails changes its link, and only a success reloads the page's data. */
  onOutdated(): void;
}

/** A database's linked tables, each with its age and what went wrong. */
export function LinkedTables({ databaseId, links, canRefresh, onOutdated }: LinkedTablesProps) {
  const { t } = useTranslation("databases");
  const refresh = useAction(RefreshLink, { success: t("link.refreshed") });
  const [dialog, setDialog] = useState<{ kind: "edit" | "unlink"; link: Link }>();
  const close = () => setDialog(undefined);

  async function refreshNow(id: string, acceptColumns: boolean) {
    const done = await refresh.run({ id, acceptColumns });
    if (!done) onOutdated();
  }

  function saved() {
    close();
    onOutdated();
  }

  return (
    <Section title={t("link.title")} description={t("link.intro")}>
      <DataTable
        plain
        label={t("link.title")}
        rows={links}
        empty={null}
        columns={[
          {
            header: t("name"),
            cell: (link) => (
              <Stack gap={4} align="flex-start">
                <NameCell name={link.name} detail={link.dataAsOf && t("rows", { count: link.rows })} />
                {link.notes.map((note) => (
                  <Text key={note} size="xs" c="dimmed">
                    {note}
                  </Text>
                ))}
                {link.problem && (
                  <Text size="sm" c="red">
                    {t("link.failed")} {capitalize(link.problem)}
                  </Text>
                )}
                {link.columnsChanged && link.canEdit && (
                  <Button
                    size="xs"
                    variant="default"
                    loading={refresh.pending}
                    onClick={() => refreshNow(link.id, true)}
                  >
                    {t("link.acceptColumns")}
                  </Button>
                )}
              </Stack>
            ),
          },
          {
            header: t("link.age"),
            width: 140,
            cell: (link) => <RelativeTime time={link.dataAsOf} fallback={t("link.notRead")} />,
          },
        ]}
        actions={(link) => (
          <>
            {canRefresh && (
              <IconButton
                icon={IconRefresh}
                label={t("link.refresh", { name: link.name })}
                loading={refresh.pending}
                onClick={() => refreshNow(link.id, false)}
              />
            )}
            {link.canEdit && (
              <>
                <IconButton
                  icon={IconPencil}
                  label={t("link.edit", { name: link.name })}
                  onClick={() => setDialog({ kind: "edit", link })}
                />
                <IconButton
                  icon={IconUnlink}
                  label={t("link.unlinkNamed", { name: link.name })}
                  onClick={() => setDialog({ kind: "unlink", link })}
                />
              </>
            )}
          </>
        )}
      />
      {dialog?.kind === "edit" && (
        <LinkDialog databaseId={databaseId} link={dialog.link} onClose={close} onSaved={saved} />
      )}
      {dialog?.kind === "unlink" && <UnlinkDialog link={dialog.link} onClose={close} />}
    </Section>
  );
}

function UnlinkDialog({ link, onClose }: { link: Link; onClose(): void }) {
  const { t } = useTranslation("databases");
  const [keepRows, setKeepRows] = useState(false);
  const unlink = useAction(Unlink, { mayStopSchedules: true });

  async function submit() {
    const done = await unlink.run({ id: link.id, keepRows });
    if (done) onClose();
  }

  return (
    <FormDialog
      title={t("link.unlinkNamed", { name: link.name })}
      onClose={onClose}
      onSubmit={submit}
      submitLabel={t("link.unlink")}
      pending={unlink.pending}
    >
      <Text size="sm">{t(keepRows ? "link.keptHint" : "deleteTable")}</Text>
      <Checkbox
        label={t("link.keepRows")}
        checked={keepRows}
        onChange={(event) => setKeepRows(event.currentTarget.checked)}
      />
    </FormDialog>
  );
}
