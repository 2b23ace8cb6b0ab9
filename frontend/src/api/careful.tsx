import { List } from "@mantine/core";
import { t } from "i18next";
import { type AnyVariables, createRequest, type DocumentInput, stringifyDocument } from "urql";
import { capitalize } from "@/lib/errors";
import { confirm } from "@/ui/ConfirmDialog";
import { client } from "./client";

interface Breaks {
  total: number;
  schedules: { id: string; name: string; reason: string }[];
}

const mayBreak = /\b(delete|update|set|transfer)[A-Z]\w*\(/;

/** Sends a mutation. One that would keep schedules from running names them first, and resolves to undefined if the user backs out. */
export async function sendCarefully<Data, Variables extends AnyVariables>(
  mutation: DocumentInput<Data, Variables>,
  variables: Variables,
  refresh?: boolean,
) {
  const plain = createRequest(mutation, variables);
  const extensions = mayBreak.test(stringifyDocument(plain.query)) ? { refuseBreaking: true } : undefined;
  const result = await client.executeMutation({ ...plain, extensions }, { refresh });
  const breaks = result.error?.graphQLErrors[0]?.extensions.breaks as Breaks | undefined;
  if (!breaks) return result;

  const others = breaks.total - (breaks.schedules?.length ?? 0);
  const sure = await confirm({
    title: t("breaks.title", { count: breaks.total }),
    confirmLabel: t("breaks.anyway"),
    message: (
      <List size="sm" spacing={4}>
        {breaks.schedules?.map(({ id, name, reason }) => (
          <List.Item key={id}>
            <b>{name}</b>: {capitalize(reason)}
          </List.Item>
        ))}
        {others > 0 && <List.Item>{t("breaks.others", { number: others })}</List.Item>}
      </List>
    ),
  });
  return sure ? client.executeMutation(plain, { refresh }) : undefined;
}
