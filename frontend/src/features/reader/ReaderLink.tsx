import { Button, Text } from "@mantine/core";
import { IconExternalLink } from "@tabler/icons-react";
import { useTranslation } from "react-i18next";
import { type FragmentOf, graphql } from "@/api/graphql";
import { useAction } from "@/api/useAction";
import { formatDateTime } from "@/lib/format";
import { confirm } from "@/ui/ConfirmDialog";
import { CopyField } from "@/ui/CopyField";
import { Section } from "@/ui/Section";

export const ReaderLinkFields = graphql(`
  fragment ReaderLinkFields on Run {
    id status origin private withheld hasParts readerUrl dashboardLink { expiresAt revokedAt }
  }
`);

const Revoke = graphql(`mutation RevokeReaderLink($id: ID!) { revokeReaderLink(runId: $id) { id } }`);

type Run = FragmentOf<typeof ReaderLinkFields>;

/** The link that opens a run's report without signing in, or why there is none. */
export function ReaderLink({ run, canRevoke }: { run: Run; canRevoke: boolean }) {
  const { t } = useTranslation("reader");
  const revoke = useAction(Revoke);
  const { id, readerUrl, dashboardLink } = run;
  if (!readerUrl) return <NoLink run={run} />;

  async function askToRevoke() {
    const question = { title: t("link.revokeTitle"), message: t("link.revokeMessage"), confirmLabel: t("link.revoke") };
    if (await confirm(question)) await revoke.run({ id });
  }

  return (
    <Section
      title={t("link.title")}
      description={t("link.who")}
      actions={
        <>
          {canRevoke && (
            <Button variant="default" size="xs" loading={revoke.pending} onClick={askToRevoke}>
              {t("link.revoke")}
            </Button>
          )}
          <Button
            component="a"
            href={readerUrl}
            target="_blank"
            rel="noreferrer"
            variant="default"
            size="xs"
            leftSection={<IconExternalLink size={14} aria-hidden />}
          >
            {t("link.open")}
          </Button>
        </>
      }
    >
      <CopyField
        label={t("link.label")}
        description={dashboardLink && t("link.until", { time: formatDateTime(dashboardLink.expiresAt) })}
        value={readerUrl}
      />
    </Section>
  );
}

function NoLink({ run }: { run: Run }) {
  const { t } = useTranslation("reader");
  const hasEnded = run.status === "COMPLETED" || run.status === "FAILED";
  if (!hasEnded || run.withheld || run.origin === "FOLLOW_UP") return null;

  function reason() {
    const revokedAt = run.dashboardLink?.revokedAt;
    if (run.origin === "TEST") return t("link.test");
    if (run.private) return t("link.private");
    if (revokedAt) return t("link.revoked", { time: formatDateTime(revokedAt) });
    return run.hasParts ? t("link.parts") : t("link.expired");
  }

  return (
    <Section title={t("link.title")}>
      <Text size="sm">{reason()}</Text>
    </Section>
  );
}
