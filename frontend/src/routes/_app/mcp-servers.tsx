import { createFileRoute } from "@tanstack/react-router";
import { McpServersPage } from "@/features/mcp/McpServersPage";

export const Route = createFileRoute("/_app/mcp-servers")({ component: McpServersPage });
