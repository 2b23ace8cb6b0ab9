import { Badge, Button } from "@mantine/core";
import { useTranslation } from "react-i18next";
import { useQuery } from "urql";
import { graphql } from "@/api/graphql";
import { useAction } from "@/api/useAction";
import { DataTable, NameCell } from "@/ui/DataTable";
import { QueryState } from "@/ui/QueryState";
import { RelativeTime } from "@/ui/RelativeTime";
import { Section } from "@/ui/Section";

const OwnSessions = graphql(`query OwnSessions { sessions { id createdAt lastUsedAt userAgent address current } }`);
const EndSession = graphql(`mutation EndSession($id: ID!) { endSession(id: $id) }`);

export function Sessions() {
  const { t } = useTranslation("people");
  const query = useQuery({ query: OwnSessions });
  const end = useAction(EndSession);
  return (
    <Section title={t("sessions.title")} description={t("sessions.hint")}>
      <QueryState query={query}>
        {({ sessions }) => (
          <DataTable
            plain
            label={t("sessions.title")}
            rows={sessions}
            columns={[
              { header: t("sessions.browser"), cell: (s) => <NameCell name={s.address} detail={s.userAgent} /> },
              { header: t("sessions.since"), visibleFrom: "sm", cell: (s) => <RelativeTime time={s.createdAt} /> },
              { header: t("lastUsed"), cell: (s) => <RelativeTime time={s.lastUsedAt} /> },
            ]}
            actions={({ id, current }) =>
              current ? (
                <Badge color="gray" miw="max-content">
                  {t("sessions.current")}
                </Badge>
              ) : (
                <Button variant="default" size="xs" onClick={() => end.run({ id })}>
                  {t("sessions.end")}
                </Button>
              )
            }
          />
        )}
      </QueryState>
    </Section>
  );
}
