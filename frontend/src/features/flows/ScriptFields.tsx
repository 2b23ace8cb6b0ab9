import { SimpleGrid, TextInput } from "@mantine/core";
import { useTranslation } from "react-i18next";
import { useQuery } from "urql";
import { graphql } from "@/api/graphql";
import { Choice } from "@/ui/Choice";
import type { ActionProps } from "./values";

const Choices = graphql(`
  query ScriptStepChoices {
    scripts { id name inputs { name default } }
    pools { id name }
    schedulerUsers { id name }
  }
`);

export function ScriptFields({ form, path, step: { action } }: ActionProps) {
  const { t } = useTranslation("flows");
  const [{ data }] = useQuery({ query: Choices });
  const input = (name: string) => form.getInputProps(`${path}.${name}`);
  const given = action.script?.inputs ?? [];
  const declared = data?.scripts.find(({ id }) => id === action.script?.scriptId)?.inputs ?? [];

  /** An input that is left empty is not sent, and so takes the script's default. */
  function give(name: string, value: string) {
    const others = given.filter((other) => other.name !== name);
    form.setFieldValue(`${path}.inputs`, value ? [...others, { name, value }] : others);
  }

  return (
    <>
      <Choice
        label={t("kind.script")}
        options={data?.scripts}
        {...input("scriptId")}
        error={input("scriptId").error ?? input("inputs").error}
        onChange={(id) => {
          input("scriptId").onChange(id);
          input("inputs").onChange([]);
        }}
      />
      <SimpleGrid cols={{ base: 1, xs: 2 }}>
        <Choice
          label={t("field.schedulerUser")}
          placeholder={t("lookedUp")}
          clearable
          options={data?.schedulerUsers}
          {...input("schedulerUserId")}
        />
        <Choice
          label={t("field.pool")}
          placeholder={t("lookedUp")}
          clearable
          options={data?.pools}
          {...input("poolId")}
        />
      </SimpleGrid>
      {[...new Set([...declared, ...given].map(({ name }) => name))].map((name) => {
        const index = given.findIndex((one) => one.name === name);
        return (
          <TextInput
            key={name}
            label={name}
            placeholder={declared.find((one) => one.name === name)?.default ?? undefined}
            value={given[index]?.value ?? ""}
            onChange={(event) => give(name, event.currentTarget.value)}
            error={form.errors[`${path}.inputs.${index}.value`] ?? form.errors[`${path}.inputs.${index}.name`]}
          />
        );
      })}
    </>
  );
}
