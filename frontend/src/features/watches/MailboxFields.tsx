import { NativeSelect, PasswordInput, SimpleGrid, TextInput } from "@mantine/core";
import type { GetInputPropsReturnType } from "@mantine/form";
import { useTranslation } from "react-i18next";
import { useQuery } from "urql";
import { graphql } from "@/api/graphql";
import { NumberField } from "@/ui/NumberField";

const Connections = graphql(`query MailboxConnections { variables { id name oauth { clientId } } }`);

interface MailboxFieldsProps {
  /** The name of the OAuth connection that signs in. It is empty for a password. */
  connection: string;
  input(name: string): GetInputPropsReturnType;
  /** Whether the schedule is stored, and so may have a password already. */
  stored: boolean;
}

export function MailboxFields({ connection, input, stored }: MailboxFieldsProps) {
  const { t } = useTranslation("watches");
  const [{ data }] = useQuery({ query: Connections });
  const names = new Set(data?.variables.filter(({ oauth }) => oauth).map(({ name }) => name));
  if (connection) names.add(connection);

  function signInWith(name: string) {
    input("connection").onChange(name || null);
    input("password").onChange("");
  }

  return (
    <SimpleGrid cols={{ base: 1, xs: 3 }} spacing="sm">
      <TextInput label={t("host")} placeholder="imap.example.com" {...input("host")} />
      <NumberField label={t("port")} whole min={1} max={65535} {...input("port")} />
      <NativeSelect
        label={t("security")}
        data={["TLS", "STARTTLS", { value: "NONE", label: t("none") }]}
        {...input("security")}
      />
      <TextInput label={t("username")} autoComplete="off" {...input("username")} />
      <NativeSelect
        label={t("signIn")}
        data={[
          { value: "", label: t("withPassword") },
          ...[...names].map((name) => ({ value: name, label: t("withConnection", { name }) })),
        ]}
        value={connection}
        onChange={(event) => signInWith(event.currentTarget.value)}
        error={input("connection").error}
      />
      {!connection && (
        <PasswordInput
          label={t("field.password")}
          autoComplete="new-password"
          placeholder={stored ? t("kept") : undefined}
          {...input("password")}
        />
      )}
      <TextInput label={t("folder")} placeholder="INBOX" {...input("folder")} />
    </SimpleGrid>
  );
}
