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

/** What about its people keeps a schedule from working: an owner who left, or an edit that awaits the owner. */
export default function ScheduleNotices({ schedule }: ScheduleProps) {
  const { t } = useTranslation("sharing");
  const viewer = useViewer();
  const [{ data }] = useQuery({ query: Notices, variables: { id: schedule.id } });
  const approve = useAction(Approve);
  const [transferring, setTransferring] = useState(false);
  // Nobody has changed a fresh copy. It needs its new owner's word only if it uses what is private.
  const fresh = data?.schedule?.copiedFrom && data.schedule.version === 1 && data.schedule.unapprovedEdits.length === 0;
  const editor = fresh && data.schedule?.stoppedSchedules.length === 0 ? null : data?.schedule?.unapprovedEditor;
  const edits = data?.schedule?.unapprovedEdits ?? [];
  const token = edits.at(-1)?.tokenName;
  const sentence = token ? "unapprovedToken" : fresh ? "unapprovedCopy" : "unapproved";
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
        <UnapprovedEdits
          message={t(sentence, { name: editor.name, token })}
          edits={edits}
          pending={approve.pending}
          onApprove={() => approve.run({ id: schedule.id, version: schedule.version, last: edits.at(-1)?.id ?? "" })}
        />
      )}
      {transferring && <TransferDialog from={schedule.owner} only={schedule} onClose={() => setTransferring(false)} />}
    </>
  );
}
