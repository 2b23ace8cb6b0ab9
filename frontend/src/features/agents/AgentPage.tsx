import { useParams } from "@tanstack/react-router";
import { useQuery } from "urql";
import { graphql } from "@/api/graphql";
import { NotFound } from "@/ui/Fallbacks";
import { QueryState } from "@/ui/QueryState";
import { AgentEditor, AgentFields } from "./AgentEditor";

const AgentQuery = graphql(`query Agent($id: ID!) { agent(id: $id) { ...AgentFields } }`, [AgentFields]);

export function AgentPage() {
  const { agentId } = useParams({ from: "/_app/agents/$agentId" });
  const query = useQuery({ query: AgentQuery, variables: { id: agentId } });
  return <QueryState query={query}>{({ agent }) => (agent ? <AgentEditor agent={agent} /> : <NotFound />)}</QueryState>;
}
