import { Button, PasswordInput } from "@mantine/core";
import { useForm } from "@mantine/form";
import { useTranslation } from "react-i18next";
import { graphql } from "@/api/graphql";
import { useAction } from "@/api/useAction";
import { FormDialog } from "@/ui/FormDialog";
import type { McpServer } from "./queries";

const SetToken = graphql(`
  mutation SetMcpServerToken($id: ID!, $token: String!) { setMcpServerToken(id: $id, token: $token) { id } }
`);

export function TokenDialog({ server, onClose }: { server: McpServer; onClose(): void }) {
  const { t } = useTranslation("mcp");
  const form = useForm({
    initialValues: { token: "" },
    validate: { token: (token) => !token.trim() && t("required") },
  });
  const set = useAction(SetToken, { mayStopSchedules: true, form });

  async function save({ token }: typeof form.values) {
    if (await set.run({ id: server.id, token })) onClose();
  }

  return (
    <FormDialog
      title={t("token.named", { name: server.name })}
      onClose={onClose}
      onSubmit={form.onSubmit(save)}
      pending={set.pending}
      secondary={
        server.hasToken && (
          <Button variant="subtle" color="red" onClick={() => save({ token: "" })}>
            {t("token.forget")}
          </Button>
        )
      }
    >
      <PasswordInput
        label={t("token.title")}
        description={t("token.hint")}
        autoComplete="new-password"
        data-autofocus
        {...form.getInputProps("token")}
      />
    </FormDialog>
  );
}
