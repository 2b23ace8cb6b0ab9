import { PasswordInput, Stack, Text, TextInput } from "@mantine/core";
import { useForm } from "@mantine/form";
import { useTranslation } from "react-i18next";
import { graphql } from "@/api/graphql";
import { useAction } from "@/api/useAction";
import { Disclosure } from "@/ui/Disclosure";
import { FormDialog } from "@/ui/FormDialog";
import type { McpServer } from "./queries";

const SignIn = graphql(`
  mutation SignInToMcpServer($id: ID!, $clientId: String, $clientSecret: String) {
    signInToMcpServer(id: $id, clientId: $clientId, clientSecret: $clientSecret)
  }
`);

export function SignInDialog({ server, onClose }: { server: McpServer; onClose(): void }) {
  const { t } = useTranslation("mcp");
  const form = useForm({ initialValues: { clientId: "", clientSecret: "" } });
  const signIn = useAction(SignIn, { form, refresh: false });
  const submit = form.onSubmit(async (client) => {
    const answer = await signIn.run({ id: server.id, ...client });
    if (answer) location.assign(answer.signInToMcpServer);
  });
  return (
    <FormDialog
      title={t("signInNamed", { name: server.name })}
      submitLabel={t("signIn.start")}
      pending={signIn.pending}
      onSubmit={submit}
      onClose={onClose}
    >
      <Text size="sm">{t(server.personal ? "signInOwn" : "signInShared")}</Text>
      <Disclosure title={t("ownClient")} reveal={Boolean(form.errors.clientId)}>
        <Stack gap="sm">
          <TextInput label={t("signIn.clientId")} autoComplete="off" {...form.getInputProps("clientId")} />
          <PasswordInput
            label={t("signIn.clientSecret")}
            autoComplete="new-password"
            {...form.getInputProps("clientSecret")}
          />
        </Stack>
      </Disclosure>
    </FormDialog>
  );
}
