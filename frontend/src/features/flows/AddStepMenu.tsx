import { Button, Menu, Text } from "@mantine/core";
import { IconPlus } from "@tabler/icons-react";
import { useTranslation } from "react-i18next";
import { kindIcons, kinds } from "./kinds";
import type { Kind } from "./values";

export function AddStepMenu({ onAdd }: { onAdd(kind: Kind): void }) {
  const { t } = useTranslation("flows");
  return (
    <Menu position="bottom-end" width={300}>
      <Menu.Target>
        <Button variant="default" size="xs" leftSection={<IconPlus size={14} aria-hidden />}>
          {t("addStep")}
        </Button>
      </Menu.Target>
      <Menu.Dropdown>
        {kinds.map((kind) => {
          const Glyph = kindIcons[kind];
          return (
            <Menu.Item
              key={kind}
              leftSection={<Glyph size={18} stroke={1.7} aria-hidden />}
              onClick={() => onAdd(kind)}
            >
              {t(`kind.${kind}`)}{" "}
              <Text span display="block" size="xs" c="dimmed">
                {t(`kindHint.${kind}`)}
              </Text>
            </Menu.Item>
          );
        })}
      </Menu.Dropdown>
    </Menu>
  );
}
