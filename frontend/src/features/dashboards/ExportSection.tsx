import { Button, Text } from "@mantine/core";
import { IconDownload, IconExternalLink } from "@tabler/icons-react";
import { useTranslation } from "react-i18next";
import { useQuery } from "urql";
import { RunChanged } from "@/api/changes";
import { graphql } from "@/api/graphql";
import { useLiveRefresh } from "@/api/live";
import { useAction } from "@/api/useAction";
import type { RunProps } from "@/features/runs/types";
import { formatDateTime } from "@/lib/format";
import { confirm } from "@/ui/ConfirmDialog";
import { CopyField } from "@/ui/CopyField";
import { Section } from "@/ui/Section";

const Export = graphql(`
  query DashboardExport($id: ID!) {
    run(id: $id) {
      dashboardLink { url timeRange expiresAt revokedAt }
      attachments { kind name url }
    }
  }
`);
const Revoke = graphql(`mutation RevokeDashboardLink($id: ID!) { revokeDashboardLink(runId: $id) { id } }`);

/** A run's export: its file, and the link that opens it without signing in. */
export default function ExportSection({ run, schedule }: RunProps) {
  const { t } = useTranslation("dashboards");
  const [{ data }] = useQuery({ query: Export, variables: { id: run.id } });
  useLiveRefresh(RunChanged, { scheduleId: schedule.id }, Export);
  const revoke = useAction(Revoke);
  const link = data?.run?.dashboardLink;
  const file = data?.run?.attachments.find(({ kind }) => kind === "EXPORT");
  if (!link) return null;
  const works = !link.revokedAt && Date.parse(link.expiresAt) > Date.now();

  async function askToRevoke() {
    const sure = await confirm({ title: t("revokeTitle"), message: t("revokeMessage"), confirmLabel: t("revoke") });
    if (sure) await revoke.run({ id: run.id });
  }

  return (
    <Section
      title={t("export")}
      description={link.timeRange}
      actions={
        <>
          {works && schedule.canEdit && (
            <Button variant="default" size="xs" onClick={askToRevoke}>
              {t("revoke")}
            </Button>
          )}
          {file && (
            <Button
              component="a"
              href={file.url}
              download={file.name}
              variant="default"
              size="xs"
              leftSection={<IconDownload size={14} aria-hidden />}
            >
              {t("download")}
            </Button>
          )}
          {works && (
            <Button
              component="a"
              href={link.url}
              target="_blank"
              rel="noreferrer"
              size="xs"
              leftSection={<IconExternalLink size={14} aria-hidden />}
            >
              {t("openExport")}
            </Button>
          )}
        </>
      }
    >
      {works ? (
        <CopyField
          label={t("link")}
          description={t("linkHint", { time: formatDateTime(link.expiresAt) })}
          value={link.url}
        />
      ) : (
        <Text size="sm">
          {t(link.revokedAt ? "linkRevoked" : "linkExpired", {
            time: formatDateTime(link.revokedAt ?? link.expiresAt),
          })}
        </Text>
      )}
    </Section>
  );
}
