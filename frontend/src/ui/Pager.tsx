import { Group, Text } from "@mantine/core";
import { IconChevronLeft, IconChevronRight } from "@tabler/icons-react";
import { useTranslation } from "react-i18next";
import { formatNumber } from "@/lib/format";
import type { usePages } from "@/lib/usePages";
import { IconButton } from "./IconButton";

interface PagerProps {
  pages: ReturnType<typeof usePages>;
  size: number;
  page: {
    nodes: readonly unknown[];
    totalCount?: number;
    pageInfo: { hasNextPage: boolean; endCursor: string | null };
  };
}

/** "51–100 of 2,400" with its two arrows; nothing when there is one page. */
export function Pager({ pages, size, page: { nodes, totalCount, pageInfo } }: PagerProps) {
  const { t } = useTranslation();
  if (pages.index === 0 && !pageInfo.hasNextPage) return null;
  const skipped = pages.index * size;
  return (
    <Group justify="flex-end" gap={4}>
      <Text size="xs" c="dimmed" mr="xs">
        {totalCount !== undefined &&
          t("pager.range", {
            from: formatNumber(skipped + Math.min(1, nodes.length)),
            to: formatNumber(skipped + nodes.length),
            total: formatNumber(totalCount),
          })}
      </Text>
      <IconButton
        icon={IconChevronLeft}
        variant="default"
        label={t("pager.previous")}
        disabledReason={pages.index === 0 ? t("pager.first") : null}
        onClick={pages.previous}
      />
      <IconButton
        icon={IconChevronRight}
        variant="default"
        label={t("pager.next")}
        disabledReason={pageInfo.hasNextPage ? null : t("pager.last")}
        onClick={() => pageInfo.endCursor && pages.next(pageInfo.endCursor)}
      />
    </Group>
  );
}
