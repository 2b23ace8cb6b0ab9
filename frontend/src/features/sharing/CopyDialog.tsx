import { Checkbox, Stack, Text } from "@mantine/core";
import { IconX } from "@tabler/icons-react";
import { useState } from "react";
import { useTranslation } from "react-i18next";
import { useQuery } from "urql";
import { graphql } from "@/api/graphql";
import { useAction } from "@/api/useAction";
import { useViewer } from "@/api/viewer";
import type { ScheduleProps } from "@/features/schedules/types";
import { FormDialog } from "@/ui/FormDialog";
import { IconButton } from "@/ui/IconButton";
import { ErrorAlert } from "@/ui/QueryState";
import { type Principal, PrincipalPicker, PrincipalRow } from "./PrincipalPicker";

const PreviewCopy = graphql(`
  query PreviewCopy($id: ID!, $userIds: [ID!]!) {
    previewCopy(id: $id, userIds: $userIds) { directUrls problems { obstacle reason user { id } } }
  }
`);
const CopySchedule = graphql(`
  mutation CopySchedule($id: ID!, $userIds: [ID!]!, $includeDirectUrls: Boolean!) {
    copySchedule(id: $id, userIds: $userIds, includeDirectUrls: $includeDirectUrls) { id }
  }
`);

export function CopyDialog({ schedule, onClose }: ScheduleProps & { onClose(): void }) {
  const { t } = useTranslation("sharing");
  const viewer = useViewer();
  const [recipients, setRecipients] = useState<Principal[]>([]);
  const [includeDirectUrls, setIncludeDirectUrls] = useState(false);
  const variables = { id: schedule.id, userIds: recipients.map(({ id }) => id) };
  const [{ data, error, fetching }] = useQuery({ query: PreviewCopy, variables });
  const copy = useAction(CopySchedule, { success: t("copying.done", { count: recipients.length }) });
  const obstacles = new Map(data?.previewCopy.problems.map(({ user, obstacle }) => [user.id, obstacle]));
  const directUrls = data?.previewCopy.directUrls ?? 0;
  const mayPassUrls = viewer.admin || viewer.id === schedule.owner.id;

  async function submit() {
    const copied = await copy.run({ ...variables, includeDirectUrls });
    if (copied) onClose();
  }

  return (
    <FormDialog
      title={t("copying.title", { name: schedule.name })}
      onClose={onClose}
      onSubmit={submit}
      submitLabel={t("copying.submit")}
      submitDisabled={recipients.length === 0 || obstacles.size > 0 || fetching}
      pending={copy.pending}
      size="lg"
    >
      {error && <ErrorAlert error={error} />}
      <PrincipalPicker
        label={t("copying.recipients")}
        description={viewer.admin ? t("copying.hint") : `${t("copying.hint")} ${t("copying.approvalHint")}`}
        kinds={["USER"]}
        exclude={variables.userIds}
        onPick={(user) => setRecipients([...recipients, user])}
      />
      {recipients.map((user) => (
        <Stack key={user.id} gap={0}>
          <PrincipalRow principal={user}>
            <IconButton
              icon={IconX}
              label={t("removeName", { name: user.name })}
              onClick={() => setRecipients(recipients.filter((other) => other !== user))}
            />
          </PrincipalRow>
          {obstacles.has(user.id) && (
            <Text role="alert" size="xs" c="red" ml={32}>
              {t(`copying.${obstacles.get(user.id) ?? "DISABLED"}`, { name: user.name })}{" "}
              {data?.previewCopy.problems.find((problem) => problem.user.id === user.id)?.reason}
            </Text>
          )}
        </Stack>
      ))}
      {directUrls > 0 && (
        <Checkbox
          mt="xs"
          label={t("copying.directUrls", { count: directUrls })}
          description={`${t(mayPassUrls ? "copying.directUrlsHint" : "copying.directUrlsOwner")} ${t("copying.withoutSecrets")}`}
          disabled={!mayPassUrls}
          checked={includeDirectUrls}
          onChange={(event) => setIncludeDirectUrls(event.currentTarget.checked)}
        />
      )}
    </FormDialog>
  );
}
