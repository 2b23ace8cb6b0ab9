import { graphql } from "@/api/graphql";

export const AgentsQuery = graphql(`
  query Agents {
    agents {
      id name description enabled canEdit databaseIds knowledgeBaseIds mcpServerIds webFetch charts scheduleCreate
      model { id name efforts }
      owner { id name }
    }
  }
`);

export const UpdateAgent = graphql(`
  mutation UpdateAgent($id: ID!, $input: UpdateAgentInput!) { updateAgent(id: $id, input: $input) { id stoppedSchedules { name ownerName } } }
`);
