import { Group, Paper, Stack, Text, ThemeIcon } from "@mantine/core";
import type { Icon } from "@tabler/icons-react";
import type { ReactNode } from "react";

interface EmptyStateProps {
  icon: Icon;
  title: string;
  /** What follows from there being nothing, or what the thing is for. */
  description?: ReactNode;
  /** The way out: create one, or clear the search. */
  action?: ReactNode;
  /** Without a frame, for use inside a Section. */
  plain?: boolean;
}

export function EmptyState({ icon: Glyph, title, description, action, plain }: EmptyStateProps) {
  return (
    <Paper withBorder={!plain} bg={plain ? "transparent" : undefined} px="md" py={plain ? "lg" : 48}>
      <Stack align="center" gap={6} ta="center">
        <ThemeIcon variant="light" size={48} radius="24px 24px 8px 8px" mb={6}>
          <Glyph size={24} stroke={1.6} aria-hidden />
        </ThemeIcon>
        <Text fw={600}>{title}</Text>
        {description && (
          <Text component="div" c="dimmed" size="sm" maw={440}>
            {description}
          </Text>
        )}
        {action && (
          <Group gap="xs" mt="sm" justify="center">
            {action}
          </Group>
        )}
      </Stack>
    </Paper>
  );
}
