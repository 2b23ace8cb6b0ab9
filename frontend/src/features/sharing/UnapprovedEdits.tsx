import { Alert, Button, Stack, Text } from "@mantine/core";
import { IconShieldLock } from "@tabler/icons-react";
import { useTranslation } from "react-i18next";
import { type FragmentOf, graphql } from "@/api/graphql";
import { Changes } from "@/ui/Changes";
import { RelativeTime } from "@/ui/RelativeTime";

export const EditFields = graphql(`
  fragment EditFields on UnapprovedEdit { id resourceName authorName tokenName createdAt changes { field before: beforeNamed after: afterNamed } }
`);

interface UnapprovedEditsProps {
  message: string;
  edits: FragmentOf<typeof EditFields>[];
  pending: boolean;
  onApprove(): void;
}

/** What others changed, for the owner to read and approve. */
export function UnapprovedEdits({ message, edits, pending, onApprove }: UnapprovedEditsProps) {
  const { t } = useTranslation("sharing");
  return (
    <Alert color="orange" icon={<IconShieldLock aria-hidden />}>
      <Stack gap="sm" align="flex-start">
        <Text size="sm">{message}</Text>
        {edits.map(({ id, resourceName, authorName, tokenName, createdAt, changes }) => (
          <div key={id}>
            <Text size="sm" fw={550}>
              {t(tokenName ? "editedByToken" : "editedBy", { name: authorName, token: tokenName, thing: resourceName })}{" "}
              · <RelativeTime time={createdAt} />
            </Text>
            <Changes changes={changes} />
          </div>
        ))}
        <Button variant="default" size="xs" loading={pending} onClick={onApprove}>
          {t("approve")}
        </Button>
      </Stack>
    </Alert>
  );
}
