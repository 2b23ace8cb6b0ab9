import { Badge, Box, Group, Stack, Text } from "@mantine/core";
import { IconTool } from "@tabler/icons-react";
import { useTranslation } from "react-i18next";
import { useQuery } from "urql";
import { graphql } from "@/api/graphql";
import { Dialog } from "@/ui/Dialog";
import { EmptyState } from "@/ui/EmptyState";
import { QueryState } from "@/ui/QueryState";
import type { McpServer } from "./queries";

const Tools = graphql(`query McpServerTools($id: ID!) { mcpServerTools(id: $id) { name description acts } }`);

export function ToolsDialog({ server, onClose }: { server: McpServer; onClose(): void }) {
  const { t } = useTranslation("mcp");
  const query = useQuery({ query: Tools, variables: { id: server.id } });
  return (
    <Dialog onClose={onClose} title={t("tools.named", { name: server.name })} size="lg">
      <QueryState query={query}>
        {({ mcpServerTools: tools }) => (
          <Stack gap="sm">
            {tools.length === 0 && <EmptyState plain icon={IconTool} title={t("tools.empty")} />}
            {tools.map(({ name, description, acts }) => (
              <Box component="article" key={name} style={{ overflowWrap: "anywhere" }}>
                <Group gap="xs">
                  <Text size="sm" fw={550} ff="monospace">
                    {name}
                  </Text>
                  <Badge color={acts ? "orange" : "gray"}>{t(acts ? "tools.acts" : "tools.reads")}</Badge>
                </Group>
                <Text size="sm" c="dimmed" lineClamp={3}>
                  {description}
                </Text>
              </Box>
            ))}
          </Stack>
        )}
      </QueryState>
    </Dialog>
  );
}
