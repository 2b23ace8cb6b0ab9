import { Anchor } from "@mantine/core";
import { useTranslation } from "react-i18next";
import { useQuery } from "urql";
import type { ScheduleProps } from "@/features/schedules/types";
import { Fact, Facts } from "@/ui/Facts";
import { ScheduleDocuments } from "./queries";

export default function Attachments({ schedule }: ScheduleProps) {
  const { t } = useTranslation("knowledge");
  const [{ data }] = useQuery({ query: ScheduleDocuments, variables: { id: schedule.id } });
  const documents = data?.schedule?.documents ?? [];
  if (documents.length === 0) return null;
  return (
    <Facts>
      <Fact label={t("documents")}>
        {documents.map(({ id, name }) => (
          <Anchor key={id} inherit display="block" href={`/documents/${id}`} download={name}>
            {name}
          </Anchor>
        ))}
      </Fact>
    </Facts>
  );
}
