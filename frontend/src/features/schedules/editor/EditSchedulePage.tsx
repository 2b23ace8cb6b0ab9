import { Alert, Button, Group, Text } from "@mantine/core";
import { IconLock } from "@tabler/icons-react";
import { useNavigate, useParams } from "@tanstack/react-router";
import { useState } from "react";
import { flushSync } from "react-dom";
import { useTranslation } from "react-i18next";
import { useQuery } from "urql";
import { client, refresh } from "@/api/client";
import { graphql, type ResultOf, type Schema } from "@/api/graphql";
import { NotFound } from "@/app/Fallbacks";
import { targetOf } from "@/features/targets/kinds";
import { notifyStopped } from "@/ui/notify";
import { Page } from "@/ui/Page";
import { QueryState } from "@/ui/QueryState";
import { UpdateSchedule } from "../actions";
import { changesOf, draftOf } from "./draft";
import { applicableInput, type CompleteInput, ScheduleEditor } from "./ScheduleEditor";
import { useKeptDraft } from "./useKeptDraft";

const StoredSchedule = graphql(`
  query StoredSchedule($id: ID!) {
    schedule(id: $id) {
      id
      version
      canEdit
      name
      description
      prompt
      tags
      timeZone
      editorMode
      startAt
      endAt
      maxRuns
      trigger { kind expression every anchor at event nth time }
      calendar { skipDates holidayCountry jitter }
      target { kind id config }
      policy { overlap catchUp maxRetries retryDelay timeout deadLetterAfter autoResume }
    }
  }
`);

type Stored = NonNullable<ResultOf<typeof StoredSchedule>["schedule"]>;

function storedTrigger({ trigger, timeZone }: Stored): Schema<"TriggerInput"> {
  switch (trigger.kind) {
    case "CRON":
      return { cron: { expression: trigger.expression ?? "", timeZone } };
    case "INTERVAL":
      return { interval: { every: trigger.every ?? 0, anchor: trigger.anchor } };
    case "ONCE":
      return { once: trigger.at ?? "" };
    case "EVENT":
      return { event: { name: trigger.event ?? "" } };
    case "BUSINESS_DAY":
      return { businessDay: { nth: trigger.nth ?? 1, time: trigger.time ?? "", timeZone } };
  }
}

function opened(stored: Stored) {
  const { id: _id, canEdit: _canEdit, version, target, ...fields } = stored;
  const input = {
    ...fields,
    trigger: storedTrigger(stored),
    target: targetOf(target.kind)?.fromStored(target),
  };
  return { version, base: draftOf(input, { targetKind: target.kind, timeZone: stored.timeZone }) };
}

export function EditSchedulePage() {
  const { scheduleId } = useParams({ from: "/_app/scheduler/$scheduleId/edit" });
  return (
    <QueryState query={useQuery({ query: StoredSchedule, variables: { id: scheduleId } })}>
      {({ schedule }) => (schedule ? <EditSchedule stored={schedule} /> : <NotFound />)}
    </QueryState>
  );
}

function EditSchedule({ stored }: { stored: Stored }) {
  const { t } = useTranslation("editor");
  const navigate = useNavigate();
  const { id } = stored;
  const kept = useKeptDraft(id, () => opened(stored));
  const [accepted, setAccepted] = useState(0);
  const pane = { to: "/scheduler", search: { schedule: id } } as const;
  const expectedVersion = Math.max(kept.version ?? 0, accepted);

  function leave() {
    kept.forget();
    return navigate(pane);
  }

  async function save(input: CompleteInput) {
    const changes = changesOf(applicableInput(kept.base), input);
    if (Object.keys(changes).length > 0) {
      const { data, error } = await client.mutation(UpdateSchedule, { id, input: { ...changes, expectedVersion } });
      if (error) {
        refresh(StoredSchedule);
        return error;
      }
      notifyStopped(data);
    }
    await leave();
    return undefined;
  }

  const conflict = stored.version > expectedVersion && (
    <Alert color="orange" title={t("conflict.title")}>
      <Text size="sm">{t("conflict.message")}</Text>
      <Group gap="xs" mt="xs">
        <Button size="xs" variant="default" onClick={() => kept.reset()}>
          {t("conflict.theirs")}
        </Button>
        <Button
          size="xs"
          variant="default"
          onClick={(event) => {
            const { form } = event.currentTarget;
            flushSync(() => setAccepted(stored.version));
            form?.requestSubmit();
          }}
        >
          {t("conflict.mine")}
        </Button>
      </Group>
    </Alert>
  );

  return (
    <Page width="narrow" title={t("editSchedule")} back={{ label: stored.name, link: pane }}>
      {!stored.canEdit && (
        <Alert color="orange" icon={<IconLock aria-hidden />}>
          {t("readOnly")}
        </Alert>
      )}
      <ScheduleEditor
        key={kept.generation}
        kept={kept}
        scheduleId={id}
        submitLabel={t("save")}
        onSubmit={save}
        onCancel={leave}
        conflict={conflict}
      />
    </Page>
  );
}
