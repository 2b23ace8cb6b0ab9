import { Group, Text } from "@mantine/core";
import { useTranslation } from "react-i18next";
import { Disclosure } from "@/ui/Disclosure";
import { FigureMark } from "./FigureMark";
import { type Figure, inDoubt } from "./queries";

/** How many figures were traced, and each of them: those of charts and of JSON have no other place. */
export function FigureList({ figures }: { figures: readonly Figure[] }) {
  const { t } = useTranslation("figures");
  if (figures.length === 0) return null;
  const traced = figures.filter((figure) => !inDoubt(figure)).length;
  return (
    <Disclosure title={t("summary", { traced, all: figures.length })} reveal={false}>
      {[...new Set(figures.map(({ inChart }) => inChart))].map((chart) => (
        <Group key={chart} gap="2px 12px" fz="sm" mb={4}>
          <Text span inherit c="dimmed">
            {chart === null ? t("inText") : t("inChart", { chart })}
          </Text>
          {figures.map(
            (figure, index) =>
              figure.inChart === chart && (
                <FigureMark key={index} figure={figure}>
                  {figure.text}
                </FigureMark>
              ),
          )}
        </Group>
      ))}
    </Disclosure>
  );
}
