import { useTranslation } from "react-i18next";
import { useQuery } from "urql";
import { RunChanged } from "@/api/changes";
import { graphql } from "@/api/graphql";
import { useLiveRefresh } from "@/api/live";
import { RenderedMessages } from "@/features/notifications/RenderedMessages";
import type { RunProps } from "@/features/runs/types";
import { useMoney } from "@/features/usage/useMoney";
import { formatNumber } from "@/lib/format";
import { Fact, Facts } from "@/ui/Facts";
import { Section } from "@/ui/Section";

const TestQuery = graphql(`
  query TestRunSummary($id: ID!) {
    run(id: $id) { origin finishedAt usage { cost } forecast { runs tokens cost } }
  }
`);

/** What a test run cost and what the schedule would; nothing for any other run. */
export default function TestRunSummary({ run: { id }, schedule }: RunProps) {
  const { t } = useTranslation("usage");
  const { money } = useMoney();
  const [{ data }] = useQuery({ query: TestQuery, variables: { id } });
  const run = data?.run?.origin === "TEST" ? data.run : null;
  useLiveRefresh(RunChanged, run && { scheduleId: schedule.id }, TestQuery);
  if (!run) return null;
  const { finishedAt, usage, forecast } = run;
  return (
    <Section title={t("test.title")} description={t("test.hint")}>
      {finishedAt && (
        <Facts>
          <Fact label={t("test.cost")}>{money(usage?.cost ?? 0)}</Fact>
          {forecast && (
            <>
              <Fact label={t("test.runs")}>{formatNumber(forecast.runs)}</Fact>
              <Fact label={t("test.tokens")}>{formatNumber(forecast.tokens)}</Fact>
              <Fact label={t("test.forecast")}>{money(forecast.cost)}</Fact>
            </>
          )}
        </Facts>
      )}
      {finishedAt && <RenderedMessages runId={id} />}
    </Section>
  );
}
