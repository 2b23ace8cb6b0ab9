import { useQuery } from "urql";
import { RunChanged } from "@/api/changes";
import { graphql } from "@/api/graphql";
import { useLiveRefresh } from "@/api/live";
import type { RunProps } from "@/features/runs/types";
import { ApprovalCard, ApprovalFields } from "./ApprovalCard";

const RunApprovalsQuery = graphql(`query RunApprovals($id: ID!) { run(id: $id) { approvals { ...ApprovalFields } } }`, [
  ApprovalFields,
]);

export default function RunApprovals({ run, schedule }: RunProps) {
  const [{ data }] = useQuery({ query: RunApprovalsQuery, variables: { id: run.id } });
  useLiveRefresh(RunChanged, { scheduleId: schedule.id }, RunApprovalsQuery);
  return data?.run?.approvals.map((approval) => <ApprovalCard key={approval.id} approval={approval} />);
}
