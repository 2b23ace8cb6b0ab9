import { Group, Text } from "@mantine/core";

export function Logo({ size = 28 }: { size?: number }) {
  return (
    <Group gap={size / 3} wrap="nowrap">
      <img src="/favicon.svg" alt="" width={size} height={size} />
      <Text span fz={size * 0.72} fw={650} lts="-0.02em" lh={1}>
        Belfry
      </Text>
    </Group>
  );
}
