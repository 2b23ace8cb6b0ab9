import { Badge, Tooltip } from "@mantine/core";
import { IconPlus } from "@tabler/icons-react";
import { useNavigate } from "@tanstack/react-router";
import { lazy, Suspense } from "react";
import { useTranslation } from "react-i18next";
import { maySchedule, useViewer } from "@/api/viewer";
import { ButtonLink } from "@/ui/links";
import { Page } from "@/ui/Page";
import { Loading } from "@/ui/QueryState";
import { Checklist } from "./Checklist";
import { HealthBar, useHealth } from "./HealthBar";
import { ScheduleList } from "./list/ScheduleList";
import { Toolbar } from "./list/Toolbar";
import { filterOf } from "./search";
import { useSchedulerSearch } from "./useSchedulerSearch";
import { timelineViews } from "./views";

const SchedulePane = lazy(() => import("./pane/SchedulePane"));

export function SchedulerPage() {
  const { t } = useTranslation("schedules");
  const viewer = useViewer();
  const navigate = useNavigate();
  const [search, change] = useSchedulerSearch();
  const health = useHealth();
  const view = timelineViews.find(({ id }) => id === search.view);

  return (
    <Page
      title={t("title")}
      width="full"
      badge={
        health && (
          <Tooltip label={t(`role.${health.role}.help`)}>
            <Badge color="gray" variant="default" tabIndex={0}>
              {t(`role.${health.role}.name`)}
            </Badge>
          </Tooltip>
        )
      }
      actions={
        maySchedule(viewer) && (
          <ButtonLink to="/scheduler/new" leftSection={<IconPlus size={16} aria-hidden />}>
            {t("shell.newSchedule")}
          </ButtonLink>
        )
      }
    >
      {maySchedule(viewer) && <Checklist />}
      <HealthBar health={health} selected={search.only} onSelect={(only) => change({ only })} />
      <Toolbar />
      {view ? (
        <Suspense fallback={<Loading rows={6} />}>
          <view.Component
            filter={filterOf(search)}
            order={search.order}
            zoom={search.zoom}
            date={search.date}
            onRangeChange={(range) => change(range)}
            onOpenSchedule={(schedule) => change({ schedule, tab: undefined })}
            onOpenRun={(runId) => navigate({ to: "/runs/$runId", params: { runId } })}
          />
        </Suspense>
      ) : (
        <ScheduleList />
      )}
      <Suspense>
        {search.schedule && (
          <SchedulePane
            key={search.schedule}
            id={search.schedule}
            tab={search.tab}
            onTab={(tab) => change({ tab }, true)}
            onClose={() => change({ schedule: undefined, tab: undefined })}
          />
        )}
      </Suspense>
    </Page>
  );
}
