import { Alert, SimpleGrid, Text, ThemeIcon, UnstyledButton } from "@mantine/core";
import { randomId } from "@mantine/hooks";
import { IconLock } from "@tabler/icons-react";
import { useNavigate, useSearch } from "@tanstack/react-router";
import { useState } from "react";
import { useTranslation } from "react-i18next";
import { useQuery } from "urql";
import { client } from "@/api/client";
import { graphql } from "@/api/graphql";
import { maySchedule, useViewer, visibleTo } from "@/api/viewer";
import type { SchedulePatch } from "@/features/schedules/editorSection";
import { asInput, useEditorQuery } from "@/features/schedules/stored";
import type { TargetKind } from "@/features/schedules/types";
import { browserTimeZone } from "@/lib/format";
import { targetKinds } from "@/screens/targetKinds";
import { confirm } from "@/ui/ConfirmDialog";
import { Page } from "@/ui/Page";
import { QueryState } from "@/ui/QueryState";
import { DescribeIt } from "./DescribeIt";
import { newDraft } from "./draft";
import classes from "./editor.module.css";
import { type CompleteInput, ScheduleEditor } from "./ScheduleEditor";
import { patchOf, startingPoints } from "./startingPoints";
import { useKeptDraft } from "./useKeptDraft";

const CreateSchedule = graphql(`
  mutation CreateSchedule($input: CreateScheduleInput!) { createSchedule(input: $input) { id } }
`);

const Channels = graphql(`query ChannelsToStartWith { channels { id kind } }`);

export function NewSchedulePage() {
  return (
    <QueryState query={useEditorQuery()}>
      {(data) => <NewSchedule defaults={asInput(data.scheduleDefaults)} />}
    </QueryState>
  );
}

function NewSchedule({ defaults }: { defaults: SchedulePatch }) {
  const { t } = useTranslation(["editor", "schedules"]);
  const viewer = useViewer();
  const navigate = useNavigate();
  const { target, targetId } = useSearch({ from: "/_app/scheduler/new" });
  const timeZone = browserTimeZone();
  const [channels] = useQuery({ query: Channels });
  const mailChannel = channels.data?.channels.find(({ kind }) => kind === "EMAIL");
  // When an answer is lost, pressing Create again gives the same schedule.
  const [key] = useState(() => randomId(`app-${Date.now()}-`));
  const asked = targetKinds.find(({ kind }) => kind === target);
  const fresh = (patch: SchedulePatch, targetKind = asked?.kind) => ({
    base: newDraft(defaults, { timeZone, ...patch }, targetKind),
  });
  const kept = useKeptDraft(`new.${target ?? ""}.${targetId ?? ""}`, () =>
    fresh({ target: targetId ? asked?.inputFor(targetId) : undefined }),
  );

  async function startFrom(patch: SchedulePatch, targetKind?: TargetKind) {
    const typed = kept.changed && (kept.draft.name !== kept.base.name || kept.draft.prompt !== kept.base.prompt);
    if (typed) {
      const replace = await confirm({
        title: t("start.replaceTitle"),
        message: t("start.replaceMessage"),
        confirmLabel: t("start.replace"),
      });
      if (!replace) return;
    }
    kept.reset(fresh(patch, targetKind));
  }

  async function create(input: CompleteInput) {
    const { data, error } = await client.mutation(CreateSchedule, { input: { ...input, key } });
    if (error) return error;
    kept.forget();
    await navigate({ to: "/scheduler", search: { schedule: data?.createSchedule.id } });
    return undefined;
  }

  function cancel() {
    kept.forget();
    void navigate({ to: "/scheduler" });
  }

  return (
    <Page
      width="narrow"
      title={t("shell.newSchedule")}
      back={{ label: t("schedules:title"), link: { to: "/scheduler" } }}
    >
      {!maySchedule(viewer) && (
        <Alert color="orange" icon={<IconLock aria-hidden />}>
          {t("notAllowed")}
        </Alert>
      )}
      {!asked && (
        <>
          <DescribeIt onDraft={startFrom} />
          <SimpleGrid component="section" aria-label={t("start.label")} cols={{ base: 1, xs: 2 }} spacing="xs">
            {visibleTo(viewer, startingPoints).map((point) => (
              <UnstyledButton
                key={point.id}
                className={classes.point}
                onClick={() => startFrom(patchOf(point, timeZone, mailChannel?.id), point.targetKind)}
              >
                <ThemeIcon component="span" variant="light" size={36}>
                  <point.icon size={20} stroke={1.6} aria-hidden />
                </ThemeIcon>
                <span>
                  <Text span display="block" size="sm" fw={550}>
                    {t(`start.${point.id}.name`)}
                  </Text>
                  <Text span display="block" size="xs" c="dimmed">
                    {t(`start.${point.id}.help`)}
                  </Text>
                </span>
              </UnstyledButton>
            ))}
          </SimpleGrid>
        </>
      )}
      <ScheduleEditor
        key={kept.generation}
        kept={kept}
        submitLabel={t("createSchedule")}
        onSubmit={create}
        onCancel={cancel}
      />
    </Page>
  );
}
