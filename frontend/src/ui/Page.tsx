import { Anchor, Box, Group, Stack, Text, Title } from "@mantine/core";
import { useDocumentTitle } from "@mantine/hooks";
import { IconChevronLeft } from "@tabler/icons-react";
import { Link, type LinkProps } from "@tanstack/react-router";
import type { ReactNode } from "react";

interface PageProps {
  title: string;
  /** One sentence on what the page is for, or on the state of its subject. */
  description?: ReactNode;
  /** Beside the title. */
  badge?: ReactNode;
  /** The main action last, as the only filled button. */
  actions?: ReactNode;
  back?: { label: string; link: LinkProps };
  /** `narrow` for a form or reading, `full` for a canvas. */
  width?: "narrow" | "normal" | "full";
  children?: ReactNode;
}

const widths = { narrow: 820, normal: 1200, full: undefined };

/** The frame of every screen: its heading, actions and the browser tab's title. */
export function Page({ title, description, badge, actions, back, width = "normal", children }: PageProps) {
  useDocumentTitle(`${title} · Belfry`);
  return (
    <Stack maw={widths[width]} mx="auto" gap="md">
      <Box>
        {back && (
          <Anchor
            renderRoot={(props) => <Link {...props} {...back.link} />}
            c="dimmed"
            size="sm"
            mb={4}
            ml={-4}
            display="inline-flex"
            style={{ alignItems: "center" }}
          >
            <IconChevronLeft size={16} aria-hidden />
            {back.label}
          </Anchor>
        )}
        <Group justify="space-between" align="flex-start" gap="sm">
          <Box flex="1 1 220px" miw={0}>
            <Group gap="sm">
              <Title order={1} style={{ overflowWrap: "anywhere" }}>
                {title}
              </Title>
              {badge}
            </Group>
            {description && (
              <Text component="div" c="dimmed" size="sm" mt={2}>
                {description}
              </Text>
            )}
          </Box>
          {actions && <Group gap="xs">{actions}</Group>}
        </Group>
      </Box>
      {children}
    </Stack>
  );
}
