import { Group, ThemeIcon } from "@mantine/core";
import type { ReactNode } from "react";
import { type ChannelKind, kinds } from "./kinds";

/** Something about a channel, with the icon of its kind before it. */
export function WithKindIcon({ kind, children }: { kind: ChannelKind; children: ReactNode }) {
  const { icon: Glyph } = kinds[kind];
  return (
    <Group gap="sm" wrap="nowrap">
      <ThemeIcon variant="light" color="gray" size={30}>
        <Glyph size={18} stroke={1.6} aria-hidden />
      </ThemeIcon>
      {children}
    </Group>
  );
}
