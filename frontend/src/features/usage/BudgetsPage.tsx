import { Button, Group, Select, SimpleGrid, Stack, Text } from "@mantine/core";
import { useForm } from "@mantine/form";
import { useDebouncedValue } from "@mantine/hooks";
import { IconTrash } from "@tabler/icons-react";
import { useState } from "react";
import { useTranslation } from "react-i18next";
import { useQuery } from "urql";
import { graphql, type ResultOf } from "@/api/graphql";
import { queryOnce } from "@/api/queryOnce";
import { useEdit } from "@/api/useEdit";
import { optionsOf } from "@/lib/options";
import { IconButton } from "@/ui/IconButton";
import { LimitInput } from "@/ui/LimitInput";
import { Page } from "@/ui/Page";
import { QueryState } from "@/ui/QueryState";
import { Section } from "@/ui/Section";

const BudgetsQuery = graphql(`
  query Budgets {
    budgets {
      revision
      currency
      installation { tokens cost }
      perUser { tokens cost }
      users { user { id name } budget { tokens cost } }
    }
  }
`);
const UsersQuery = graphql(`
  query BudgetUsers($search: String) { users(first: 20, filter: { search: $search }) { nodes { id name } } }
`);
const SetBudgets = graphql(`mutation SetBudgets($input: BudgetsInput!) { setBudgets(input: $input) { revision } }`);

type Budgets = ResultOf<typeof BudgetsQuery>["budgets"];

export function BudgetsPage() {
  const { t } = useTranslation("usage");
  const query = useQuery({ query: BudgetsQuery });
  return (
    <Page title={t("budgets.title")} description={t("budgets.intro")} width="narrow">
      <QueryState query={query}>{({ budgets }) => <BudgetsForm budgets={budgets} />}</QueryState>
    </Page>
  );
}

const valuesOf = ({ revision: _, ...values }: Budgets) => values;

function BudgetsForm({ budgets }: { budgets: Budgets }) {
  const { t } = useTranslation("usage");
  const form = useForm({ initialValues: valuesOf(budgets) });
  const save = useEdit(SetBudgets, {
    form,
    stored: budgets,
    valuesOf,
    read: async () => (await queryOnce(BudgetsQuery, {})).budgets,
    success: t("saved"),
  });
  const { currency, perUser, users } = form.values;
  const submit = form.onSubmit(() =>
    save.run((values) => ({
      input: { ...values, users: values.users.map(({ user, budget }) => ({ userId: user.id, budget })) },
    })),
  );

  const limits = (path: string) => (
    <SimpleGrid cols={2} flex="1 1 280px">
      <LimitInput label={t("policy.maxTokensPerMonth")} whole {...form.getInputProps(`${path}.tokens`)} />
      <LimitInput label={t("policy.maxCostPerMonth", { currency })} {...form.getInputProps(`${path}.cost`)} />
    </SimpleGrid>
  );
  return (
    <form noValidate onSubmit={submit}>
      <Stack>
        <Section title={t("budgets.installation")} description={t("budgets.installationHint")}>
          <div>{limits("installation")}</div>
          <Select
            label={t("budgets.currency")}
            description={t("budgets.currencyHint")}
            searchable
            allowDeselect={false}
            data={Intl.supportedValuesOf("currency")}
            {...form.getInputProps("currency")}
          />
        </Section>
        <Section title={t("budgets.perUser")} description={t("budgets.perUserHint")}>
          <div>{limits("perUser")}</div>
        </Section>
        <Section title={t("budgets.users")} description={t("budgets.usersHint")}>
          {users.map(({ user }, index) => (
            <Group key={user.id} role="group" aria-label={user.name} align="flex-end" gap="sm">
              <Text size="sm" fw={550} w={140} pb={8} truncate>
                {user.name}
              </Text>
              {limits(`users.${index}.budget`)}
              <IconButton
                icon={IconTrash}
                label={t("remove")}
                mb={4}
                onClick={() => form.removeListItem("users", index)}
              />
            </Group>
          ))}
          <AddUser
            taken={users.map(({ user }) => user.id)}
            onAdd={(user) => form.insertListItem("users", { user, budget: { ...perUser } })}
          />
        </Section>
        <Group justify="flex-end">
          <Button type="submit" loading={save.pending}>
            {t("save")}
          </Button>
        </Group>
      </Stack>
    </form>
  );
}

function AddUser({ taken, onAdd }: { taken: string[]; onAdd(user: { id: string; name: string }): void }) {
  const { t } = useTranslation("usage");
  const [typed, setTyped] = useState("");
  const [search] = useDebouncedValue(typed, 200);
  const [{ data }] = useQuery({ query: UsersQuery, variables: { search } });
  const found = data?.users.nodes.filter(({ id }) => !taken.includes(id)) ?? [];
  return (
    <Select
      key={taken.length}
      aria-label={t("budgets.addUser")}
      placeholder={t("budgets.addUser")}
      searchable
      onSearchChange={setTyped}
      filter={({ options }) => options}
      data={optionsOf(found)}
      value={null}
      onChange={(picked) => {
        const user = found.find(({ id }) => id === picked);
        if (user) onAdd(user);
      }}
    />
  );
}
