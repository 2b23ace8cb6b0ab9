import { List } from "@mantine/core";
import { t } from "i18next";
import { type AnyVariables, createRequest, type DocumentInput } from "urql";
import { capitalize } from "@/lib/errors";
import { confirm } from "@/ui/ConfirmDialog";
import { client } from "./client";

/** The schedules that a mutation would stop, from `extensions.breaks` of the server's refusal. */
interface Breaks {
  total: number;
  /** The first few of them. */
  schedules: { id: string; name: string; reason: string }[] | null;
}

export interface MutationOptions {
  /** False for a mutation that changes nothing on screen: the page's queries are then not asked again. */
  refresh?: boolean;
  /** True for one that changes or deletes what a schedule may use. The user is then warned of the schedules that it stops. */
  mayStopSchedules?: boolean;
}

/** Sends a mutation. Resolves to undefined if the user is warned that it stops schedules, and backs out. */
export async function sendMutation<Data, Variables extends AnyVariables>(
  mutation: DocumentInput<Data, Variables>,
  variables: Variables,
  { refresh, mayStopSchedules }: MutationOptions,
) {
  const request = createRequest(mutation, variables);
  const extensions = mayStopSchedules ? { refuseBreaking: true } : undefined;
  const result = await client.executeMutation({ ...request, extensions }, { refresh });

  const breaks = result.error?.graphQLErrors[0]?.extensions.breaks as Breaks | undefined;
  if (!breaks) return result;

  const confirmed = await confirmBreaks(breaks);
  if (!confirmed) return undefined;
  return client.executeMutation(request, { refresh });
}

function confirmBreaks({ total, schedules }: Breaks): Promise<boolean> {
  const named = schedules ?? [];
  const others = total - named.length;
  return confirm({
    title: t("breaks.title", { count: total }),
    confirmLabel: t("breaks.anyway"),
    message: (
      <List size="sm" spacing={4}>
        {named.map(({ id, name, reason }) => (
          <List.Item key={id}>
            <b>{name}</b>: {capitalize(reason)}
          </List.Item>
        ))}
        {others > 0 && <List.Item>{t("breaks.others", { number: others })}</List.Item>}
      </List>
    ),
  });
}
