import { Alert, Button, Group } from "@mantine/core";
import { IconLock } from "@tabler/icons-react";
import { useNavigate, useParams } from "@tanstack/react-router";
import { useState } from "react";
import { flushSync } from "react-dom";
import { useTranslation } from "react-i18next";
import { refresh, shown } from "@/api/client";
import { sendMutation } from "@/api/sendMutation";
import { UpdateSchedule } from "@/features/schedules/actions";
import type { SchedulePatch } from "@/features/schedules/editorSection";
import { asInput, EditorQuery, type StoredSchedule, useEditorQuery } from "@/features/schedules/stored";
import { blindChanges, type Difference, fieldsIn } from "@/lib/changes";
import { merge } from "@/lib/merge";
import { NotFound } from "@/ui/Fallbacks";
import { notifyStopped } from "@/ui/notify";
import { Page } from "@/ui/Page";
import { QueryState } from "@/ui/QueryState";
import { TheirChanges } from "@/ui/TheirChanges";
import { changesOf, draftOf } from "./draft";
import { applicableInput, type CompleteInput, ScheduleEditor } from "./ScheduleEditor";
import { useKeptDraft } from "./useKeptDraft";

const writeOnly = ["notifications.url", "password", "headers", "headers.value"];

/** Whether a difference is worth showing. The editor's mode is not, and neither is a change of zone that the trigger shows too. */
function isVisible({ path }: Difference, _: number, all: Difference[]) {
  const [field] = fieldsIn(path);
  const triggerHasZone = all.some((other) => fieldsIn(other.path).slice(1).includes("timeZone"));
  return field !== "editorMode" && !(field === "timeZone" && triggerHasZone);
}

function opened({ version, input, documents }: StoredSchedule) {
  return { version, base: draftOf({ ...asInput(input), documentIds: documents.map(({ id }) => id) }) };
}

export function EditSchedulePage() {
  const { scheduleId } = useParams({ from: "/_app/scheduler/$scheduleId/edit" });
  return (
    <QueryState query={useEditorQuery(scheduleId)}>
      {({ schedule }) => (schedule ? <EditSchedule stored={schedule} /> : <NotFound />)}
    </QueryState>
  );
}

function EditSchedule({ stored }: { stored: StoredSchedule }) {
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

  const theirs = applicableInput(opened(stored).base);
  const mergedWith = (mine: SchedulePatch) => merge<SchedulePatch>(applicableInput(kept.base), mine, theirs);

  async function save(input: CompleteInput) {
    const changes = changesOf(theirs, mergedWith(input).merged);
    if (Object.keys(changes).length > 0) {
      const variables = { id, input: { ...changes, expectedVersion } };
      const result = await sendMutation(UpdateSchedule, variables, { mayStopSchedules: true });
      if (!result) return undefined;
      const { data, error } = result;
      if (error) {
        refresh(EditorQuery);
        return error;
      }
      notifyStopped(data);
    }
    await leave();
    return undefined;
  }

  function takeTheirs() {
    const { merged } = merge<SchedulePatch>(applicableInput(kept.base), theirs, applicableInput(kept.draft));
    kept.rebase({ ...opened(stored), draft: draftOf({ ...asInput(stored.input), ...merged }, kept.draft.targetKind) });
  }

  function keepMine(form: HTMLFormElement | null) {
    // The new expected version must be rendered before the form is sent again.
    flushSync(() => setAccepted(stored.version));
    form?.requestSubmit();
  }

  const conflict = stored.version > expectedVersion && (
    <Alert color="orange" title={t("conflict.title")}>
      <TheirChanges
        changes={mergedWith(applicableInput(kept.draft)).changes.filter(isVisible)}
        blind={blindChanges(applicableInput(kept.base), applicableInput(kept.draft), writeOnly)}
        sources={[stored, ...shown()]}
      />
      <Group gap="xs" mt="xs">
        <Button size="xs" variant="default" onClick={takeTheirs}>
          {t("conflict.theirs")}
        </Button>
        <Button size="xs" variant="default" onClick={(event) => keepMine(event.currentTarget.form)}>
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
        stored={stored}
        submitLabel={t("save")}
        onSubmit={save}
        onCancel={leave}
        conflict={conflict}
      />
    </Page>
  );
}
