import { Alert, Box, Center, Group, Paper, Stack, Text, Title } from "@mantine/core";
import { useDocumentTitle } from "@mantine/hooks";
import type { ReactNode } from "react";
import { useTranslation } from "react-i18next";
import { Logo } from "@/ui/Logo";
import { Preferences } from "@/ui/Preferences";
import type { Refusal } from "./auth";

interface AuthLayoutProps {
  title: string;
  description?: string;
  children?: ReactNode;
}

/** The frame of the screens for someone who is not signed in. */
export function AuthLayout({ title, description, children }: AuthLayoutProps) {
  useDocumentTitle(`${title} · Belfry`);
  return (
    <Center component="main" mih="100dvh" p="md" bg="var(--belfry-canvas)">
      <Stack w="100%" maw={400} gap="lg" pb="10vh">
        <Group justify="space-between">
          <Logo size={34} />
          <Group gap={6}>
            <Preferences />
          </Group>
        </Group>
        <Paper withBorder p="xl">
          <Stack gap="md">
            <Box>
              <Title order={1}>{title}</Title>
              {description && (
                <Text c="dimmed" size="sm" mt={4}>
                  {description}
                </Text>
              )}
            </Box>
            {children}
          </Stack>
        </Paper>
      </Stack>
    </Center>
  );
}

export function RefusalAlert({ refusal }: { refusal?: Pick<Refusal, "code"> }) {
  const { t } = useTranslation("session");
  if (!refusal) return null;
  return <Alert color="red">{t([`refusal.${refusal.code}`, `error.${refusal.code}`], t("error.INTERNAL"))}</Alert>;
}
