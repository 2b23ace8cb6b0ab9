import { randomId } from "@mantine/hooks";
import { CombinedError, type OperationResult } from "@urql/core";
import { t } from "i18next";
import { client, refresh } from "@/api/client";
import { graphql, type Schema } from "@/api/graphql";
import { formatList } from "@/lib/format";
import { confirm } from "@/ui/ConfirmDialog";
import { notifyError, notifySuccess } from "@/ui/notify";

// Each action takes any number of schedules, so a row's button and the bulk bar do the same thing.

interface Named {
  id: string;
  name: string;
}

export const RunNow = graphql(
  `mutation RunNow($id: ID!, $key: String, $parameters: JSON) { runNow(scheduleId: $id, key: $key, parameters: $parameters) { id } }`,
);
const Pause = graphql(`mutation PauseSchedule($id: ID!) { pauseSchedule(id: $id) { id } }`);
const Resume = graphql(`mutation ResumeSchedule($id: ID!) { resumeSchedule(id: $id) { id } }`);
const Delete = graphql(`mutation DeleteSchedule($id: ID!) { deleteSchedule(id: $id) }`);
const Duplicate = graphql(
  `mutation DuplicateSchedule($id: ID!, $name: String) { duplicateSchedule(id: $id, name: $name) { id } }`,
);
export const UpdateSchedule = graphql(`
  mutation UpdateSchedule($id: ID!, $input: UpdateScheduleInput!) { updateSchedule(id: $id, input: $input) { id state stoppedSchedules { name ownerName } } }
`);

const Followers = graphql(`
  query Followers($ids: [ID!]) { schedules(filter: { ids: $ids }) { nodes { followers { id name } } } }
`);

export const later = { refresh: false };

/** Goes on past a refusal, and names the schedules that were refused. Resolves to whether all worked. */
export async function each<Item extends Named>(
  schedules: Item[],
  send: (schedule: Item) => PromiseLike<Pick<OperationResult, "error">>,
  done?: (count: number) => string,
) {
  const refused: { name: string; error: CombinedError }[] = [];
  for (const schedule of schedules) {
    const { error } = await send(schedule);
    if (error) refused.push({ name: schedule.name, error });
  }
  refresh();
  const [first] = refused;
  if (done && refused.length < schedules.length) notifySuccess(done(schedules.length - refused.length));
  if (first) {
    const names =
      refused
        .slice(0, 5)
        .map(({ name }) => name)
        .join(", ") + (refused.length > 5 ? ", …" : "");
    notifyError(first.error, schedules.length > 1 ? t("schedules:done.refused", { names }) : undefined);
  }
  return !first;
}

const doubleClick = 600;
let press = { key: "", at: 0 };

/** The same key for both presses of a double click, so that they start one run. */
function pressKey() {
  if (Date.now() - press.at > doubleClick) press = { key: randomId(`${Date.now()}-`), at: Date.now() };
  return press.key;
}

/** The variables of `RunNow`, after asking for a schedule's parameters; null if the user backs out. */
export async function askToRun({ id, name, parameters: stored }: Named & { parameters?: unknown }) {
  const key = pressKey();
  if (!stored) return { id, key };
  const { askParameters } = await import("@/features/reports/ParameterFields");
  const parameters = await askParameters(name, stored);
  return parameters && { id, key, parameters };
}

export async function runNow(schedules: (Named & { parameters?: unknown })[]) {
  const [only] = schedules;
  const asked = only && schedules.length === 1 ? await askToRun(only) : { key: pressKey() };
  if (!asked) return false;
  return each(
    schedules,
    ({ id }) => client.mutation(RunNow, { ...asked, id }, later),
    (count) => t("schedules:done.started", { count }),
  );
}

export function pause(schedules: Named[]) {
  return each(schedules, ({ id }) => client.mutation(Pause, { id }, later));
}

export function resume(schedules: Named[]) {
  return each(schedules, ({ id }) => client.mutation(Resume, { id }, later));
}

export function duplicate(schedules: Named[]) {
  return each(
    schedules,
    ({ id, name }) => client.mutation(Duplicate, { id, name: t("schedules:copyOf", { name }) }, later),
    (count) => t("schedules:done.duplicated", { count }),
  );
}

export function reschedule<Item extends Named>(
  schedules: Item[],
  triggerOf: (schedule: Item) => Schema<"TriggerInput">,
) {
  return each(
    schedules,
    async (schedule) => {
      const input = { trigger: triggerOf(schedule) };
      const result = await client.mutation(UpdateSchedule, { id: schedule.id, input }, later);
      if (result.data?.updateSchedule.state !== "ENDED") return result;
      return {
        error: new CombinedError({
          graphQLErrors: [{ message: t("schedules:reschedule.ended"), extensions: { code: "CONFLICT" } }],
        }),
      };
    },
    (count) => t("schedules:done.rescheduled", { count }),
  );
}

export async function remove(schedules: Named[]) {
  const count = schedules.length;
  const ids = schedules.map(({ id }) => id);
  const { data } = await client.query(Followers, { ids });
  const stranded =
    data?.schedules.nodes.flatMap(({ followers }) => followers).filter(({ id }) => !ids.includes(id)) ?? [];
  const names = formatList(stranded.map(({ name }) => name));
  const sure = await confirm({
    title:
      count === 1 ? t("schedules:remove.one", { name: schedules[0]?.name }) : t("schedules:remove.many", { count }),
    message: `${t("schedules:remove.message")} ${names && t("schedules:remove.followers", { names })}`,
  });
  return (
    sure &&
    each(
      schedules,
      ({ id }) => client.mutation(Delete, { id }, later),
      (count) => t("schedules:done.deleted", { count }),
    )
  );
}
