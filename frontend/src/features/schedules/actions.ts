import { randomId } from "@mantine/hooks";
import { CombinedError } from "@urql/core";
import { t } from "i18next";
import { client } from "@/api/client";
import { graphql, type Schema } from "@/api/graphql";
import { sendMutation } from "@/api/sendMutation";
import type { Named } from "@/lib/options";
import { confirm } from "@/ui/ConfirmDialog";
import { sendForEach, withoutRefresh } from "./sendForEach";

// Each action takes any number of schedules, so a row's button and the bulk bar do the same thing.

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

/** Two presses within this many milliseconds are a double click. */
const doubleClick = 600;
let lastPress = { key: "", at: 0 };

/** The same key for both presses of a double click, so that they start one run. */
function pressKey() {
  const now = Date.now();
  if (now - lastPress.at > doubleClick) lastPress = { key: randomId(`${now}-`), at: now };
  return lastPress.key;
}

type Runnable = Named & { parameters?: unknown; hasAudience?: boolean };

/** The variables of `RunNow`, after asking for a schedule's parameters and rows; null if the user backs out. */
export async function askToRun({ id, name, parameters: stored, hasAudience }: Runnable) {
  const key = pressKey();
  if (!stored && !hasAudience) return { id, key };
  const { askParameters } = await import("@/features/parameters/ParameterFields");
  const parameters = await askParameters(name, stored, hasAudience ? id : undefined);
  return parameters && { id, key, parameters };
}

export async function runNow(schedules: Runnable[]) {
  const [only] = schedules;
  const asked = only && schedules.length === 1 ? await askToRun(only) : { key: pressKey() };
  if (!asked) return false;
  return sendForEach(
    schedules,
    ({ id }) => client.mutation(RunNow, { ...asked, id }, withoutRefresh),
    (count) => t("schedules:done.started", { count }),
  );
}

export function pause(schedules: Named[]) {
  return sendForEach(schedules, ({ id }) => client.mutation(Pause, { id }, withoutRefresh));
}

export function resume(schedules: Named[]) {
  return sendForEach(schedules, ({ id }) => client.mutation(Resume, { id }, withoutRefresh));
}

export function duplicate(schedules: Named[]) {
  return sendForEach(
    schedules,
    ({ id, name }) => client.mutation(Duplicate, { id, name: t("schedules:copyOf", { name }) }, withoutRefresh),
    (count) => t("schedules:done.duplicated", { count }),
  );
}

export function reschedule<Item extends Named>(
  schedules: Item[],
  triggerOf: (schedule: Item) => Schema<"TriggerInput">,
) {
  return sendForEach(
    schedules,
    async (schedule) => {
      const input = { trigger: triggerOf(schedule) };
      const result = await client.mutation(UpdateSchedule, { id: schedule.id, input }, withoutRefresh);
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
  const sure = await confirm({
    title:
      count === 1 ? t("schedules:remove.one", { name: schedules[0]?.name }) : t("schedules:remove.many", { count }),
    message: t("schedules:remove.message"),
  });
  if (!sure) return false;
  return sendForEach(
    schedules,
    ({ id }) => sendMutation(Delete, { id }, { refresh: false, mayStopSchedules: true }),
    (count) => t("schedules:done.deleted", { count }),
  );
}
