import { Alert, Text } from "@mantine/core";
import { useState } from "react";
import { useTranslation } from "react-i18next";
import { useQuery } from "urql";
import { graphql } from "@/api/graphql";
import { useAction } from "@/api/useAction";
import { FormDialog } from "@/ui/FormDialog";
import { notifySuccess } from "@/ui/notify";
import { type Principal, PrincipalPicker, PrincipalRow } from "./PrincipalPicker";

const TransferOwnership = graphql(`
  mutation TransferOwnership($fromUserId: ID!, $toUserId: ID!, $resourceIds: [ID!]) {
    transferOwnership(fromUserId: $fromUserId, toUserId: $toUserId, resourceIds: $resourceIds) { schedules others }
  }
`);

const PreviewTransfer = graphql(`
  query PreviewTransfer($fromUserId: ID!, $toUserId: ID!, $resourceIds: [ID!]) {
    previewTransfer(fromUserId: $fromUserId, toUserId: $toUserId, resourceIds: $resourceIds) { endedWebhooks }
  }
`);

interface TransferDialogProps {
  from: { id: string; name: string };
  /** One thing to hand over; by default everything that the user owns. */
  only?: { id: string; name: string };
  onClose(): void;
}

export function TransferDialog({ from, only, onClose }: TransferDialogProps) {
  const { t } = useTranslation("people");
  const [to, setTo] = useState<Principal>();
  const transfer = useAction(TransferOwnership, { mayStopSchedules: true });
  const variables = { fromUserId: from.id, toUserId: to?.id ?? "", resourceIds: only && [only.id] };
  // A transfer that would be refused has no preview, and says why when it is tried.
  const [preview] = useQuery({ query: PreviewTransfer, variables, pause: !to });
  const endedWebhooks = preview.data?.previewTransfer.endedWebhooks ?? [];

  async function submit() {
    const data = to && (await transfer.run(variables));
    if (!data) return;
    notifySuccess(t("transfer.done", { name: to.name, ...data.transferOwnership }));
    onClose();
  }

  return (
    <FormDialog
      title={only ? t("transfer.titleOne", { name: only.name }) : t("transfer.title", { name: from.name })}
      onClose={onClose}
      onSubmit={submit}
      submitLabel={t("transfer.submit")}
      submitDisabled={!to || preview.fetching}
      pending={transfer.pending}
    >
      <Text size="sm">{t(only ? "transfer.hintOne" : "transfer.hint")}</Text>
      <PrincipalPicker label={t("transfer.to")} kinds={["USER"]} exclude={[from.id]} onPick={setTo} />
      {to && <PrincipalRow principal={to} />}
      {to && endedWebhooks.length > 0 && (
        <Alert color="orange">
          {t("transfer.endedWebhooks", { name: to.name, schedules: endedWebhooks.join(", ") })}
        </Alert>
      )}
    </FormDialog>
  );
}
