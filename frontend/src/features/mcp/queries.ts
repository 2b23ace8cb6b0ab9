import { graphql, type ResultOf } from "@/api/graphql";

export const McpServers = graphql(`
  query McpServers { mcpServers { id revision name description address private personal tokenHeader hasToken command poolId secretNames signedIn } }
`);

export type McpServer = ResultOf<typeof McpServers>["mcpServers"][number];
