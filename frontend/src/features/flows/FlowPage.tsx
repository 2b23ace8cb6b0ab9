import { useParams } from "@tanstack/react-router";
import { useQuery } from "urql";
import { NotFound } from "@/ui/Fallbacks";
import { QueryState } from "@/ui/QueryState";
import { FlowEditor } from "./FlowEditor";
import { FlowQuery } from "./values";

export function FlowPage() {
  const { flowId } = useParams({ from: "/_app/flows/$flowId" });
  const query = useQuery({ query: FlowQuery, variables: { id: flowId } });
  return (
    <QueryState query={query}>
      {({ flow }) => (flow ? <FlowEditor key={flow.id} flow={flow} /> : <NotFound />)}
    </QueryState>
  );
}
