import { Alert, Button, Text } from "@mantine/core";
import { IconUserOff } from "@tabler/icons-react";
import { useState } from "react";
import { useTranslation } from "react-i18next";
import { useQuery } from "urql";
import { graphql } from "@/api/graphql";
import { useAction } from "@/api/useAction";
import { useViewer } from "@/api/viewer";
import type { ScheduleProps } from "@/features/schedules/types";
import { TransferDialog } from "./TransferDialog";
import { EditFields, UnapprovedEdits } from "./UnapprovedEdits";

const Notices = graphql(
  `query ScheduleNotices($id: ID!) {
    schedule(id: $id) { id owner { id disabled } version copiedFrom { ownerName } stoppedSchedules { name } unapprovedEditor { id name } unapprovedEdits { ...EditFields } }
  }`,
  [EditFields],
);
const Approve = graphql(`
  mutation ApproveScheduleEdits($id: ID!, $version: Int!, $last: ID) {
    approveScheduleEdits(id: $id, version: $version, lastEditId: $last) { id }
  }
`);

/** Says when a schedule waits for a person: its owner is disabled, or must approve someone else's edit. */
export default function ScheduleNotices({ schedule }: ScheduleProps) {
  const { t } = useTranslation("sharing");
  const viewer = useViewer();
  const [{ data }] = useQuery({ query: Notices, variables: { id: schedule.id } });
  const approve = useAction(Approve);
  const [transferring, setTransferring] = useState(false);
  const notices = data?.schedule;
  if (!notices) return null;

  const edits = notices.unapprovedEdits;
  // A copy that nobody has changed needs its new owner's approval only if it is stopped for using something private.
  const isFreshCopy = notices.copiedFrom && notices.version === 1 && edits.length === 0;
  const editor = isFreshCopy && notices.stoppedSchedules.length === 0 ? null : notices.unapprovedEditor;
  const token = edits.at(-1)?.tokenName;

  function approvalMessage(name: string) {
    if (token) return t("unapprovedToken", { name, token });
    return t(isFreshCopy ? "unapprovedCopy" : "unapproved", { name });
  }

  return (
    <>
      {notices.owner.disabled && (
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
        <UnapprovedEdits
          message={approvalMessage(editor.name)}
          edits={edits}
          pending={approve.pending}
          onApprove={() => approve.run({ id: schedule.id, version: schedule.version, last: edits.at(-1)?.id ?? "" })}
        />
      )}
      {transferring && <TransferDialog from={schedule.owner} only={schedule} onClose={() => setTransferring(false)} />}
    </>
  );
}
