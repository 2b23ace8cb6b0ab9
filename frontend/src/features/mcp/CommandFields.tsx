import { MultiSelect, TextInput } from "@mantine/core";
import type { GetInputPropsReturnType } from "@mantine/form";
import { useTranslation } from "react-i18next";
import { useQuery } from "urql";
import { graphql } from "@/api/graphql";
import { Choice } from "@/ui/Choice";

const Choices = graphql(`query CommandChoices { pools { id name } variables { name secret } }`);

/** The fields of a server that is a command on a device. */
export function CommandFields({ input }: { input(name: string): GetInputPropsReturnType }) {
  const { t } = useTranslation("mcp");
  const [{ data }] = useQuery({ query: Choices });
  return (
    <>
      <TextInput
        label={t("command")}
        description={t("commandHint")}
        placeholder="npx -y @modelcontextprotocol/server-memory"
        spellCheck={false}
        {...input("command")}
      />
      <Choice label={t("field.poolId")} options={data?.pools} {...input("poolId")} />
      <MultiSelect
        label={t("field.secrets")}
        description={t("secretsHint")}
        data={data?.variables.flatMap(({ name, secret }) => (secret ? name : []))}
        {...input("secretNames")}
      />
    </>
  );
}
