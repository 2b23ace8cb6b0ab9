import { useTranslation } from "react-i18next";
import { useQuery } from "urql";
import { graphql } from "@/api/graphql";
import type { RunProps } from "@/features/runs/types";
import { formatDateTime } from "@/lib/format";
import { TextLink } from "@/ui/links";
import { Section } from "@/ui/Section";
import { comparable } from "./diff";
import { TextDiff } from "./TextDiff";

const Results = graphql(`
  query RunAndPrevious($id: ID!) { run(id: $id) { result data previous { id scheduledAt result data } } }
`);

/** What changed in the result since the last run that completed. */
export default function ResultDiff({ run, schedule }: RunProps) {
  const { t } = useTranslation("history");
  const [{ data }] = useQuery({ query: Results, variables: { id: run.id }, pause: run.status !== "COMPLETED" });
  const previous = data?.run?.previous;
  if (!data?.run?.result || !previous?.result) return null;
  return (
    <Section
      title={t("diff.title")}
      description={
        <TextLink to="/runs/$runId" params={{ runId: previous.id }}>
          {t("diff.against", { time: formatDateTime(previous.scheduledAt, schedule.timeZone) })}
        </TextLink>
      }
    >
      <TextDiff before={comparable(previous)} after={comparable(data.run)} />
    </Section>
  );
}
