import { Alert, Button, Text } from "@mantine/core";
import { IconShieldLock, IconUserOff } from "@tabler/icons-react";
import { useState } from "react";
import { useTranslation } from "react-i18next";
import { useQuery } from "urql";
import { graphql } from "@/api/graphql";
import { useAction } from "@/api/useAction";
import { useViewer } from "@/api/viewer";
import { TransferDialog } from "@/features/people/TransferDialog";
import type { ScheduleProps } from "@/slots/types";

const Notices = graphql(`
  query ScheduleNotices($id: ID!) { schedule(id: $id) { id owner { id disabled } unapprovedEditor { id name } } }
`);
const Approve = graphql(`
  mutation ApproveScheduleEdits($id: ID!, $version: Int!) { approveScheduleEdits(id: $id, version: $version) { id } }
`);

/** What about its people keeps a schedule from working: an owner who left, or an edit that awaits the owner. */
export default function ScheduleNotices({ schedule }: ScheduleProps) {
  const { t } = useTranslation("sharing");
  const viewer = useViewer();
  const [{ data }] = useQuery({ query: Notices, variables: { id: schedule.id } });
  const approve = useAction(Approve);
  const [transferring, setTransferring] = useState(false);
  const editor = data?.schedule?.unapprovedEditor;
  return (
    <>
      {data?.schedule?.owner.disabled && (
        <Alert color="orange" icon={<IconUserOff aria-hidden />}>
          <Text size="sm">{t("ownerDisabled", { name: schedule.owner.name })}</Text>
          {viewer.admin && (
            <Button variant="default" size="xs" mt="xs" onClick={() => setTransferring(true)}>
              {t("newOwner")}
            </Button>
          )}
        </Alert>
      )}
      {editor && (viewer.admin || viewer.id === schedule.owner.id) && (
        <Alert color="blue" icon={<IconShieldLock aria-hidden />}>
          <Text size="sm">{t("unapproved", { name: editor.name })}</Text>
          <Button
            variant="default"
            size="xs"
            mt="xs"
            loading={approve.pending}
            onClick={() => approve.run({ id: schedule.id, version: schedule.version })}
          >
            {t("approve")}
          </Button>
        </Alert>
      )}
      {transferring && <TransferDialog from={schedule.owner} only={schedule} onClose={() => setTransferring(false)} />}
    </>
  );
}
