import { Alert } from "@mantine/core";
import { IconLock } from "@tabler/icons-react";
import { useTranslation } from "react-i18next";
import { useQuery } from "urql";
import { RunChanged } from "@/api/changes";
import { graphql } from "@/api/graphql";
import { useLiveRefresh } from "@/api/live";
import type { RunProps } from "@/features/runs/types";

const RunPrivacy = graphql(`query RunPrivacy($id: ID!) { run(id: $id) { id private withheld } }`);

export default function PrivateRunNotice({ run, schedule }: RunProps) {
  const { t } = useTranslation("sharing");
  const [{ data }] = useQuery({ query: RunPrivacy, variables: { id: run.id } });
  useLiveRefresh(RunChanged, { scheduleId: schedule.id }, RunPrivacy);
  if (!data?.run?.private) return null;
  return (
    <Alert color="gray" icon={<IconLock aria-hidden />} title={t("private.title")} role="note">
      {t(data.run.withheld ? "private.withheld" : "private.shown", { name: schedule.owner.name })}
    </Alert>
  );
}
