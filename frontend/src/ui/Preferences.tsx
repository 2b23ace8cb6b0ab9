import { Menu, useComputedColorScheme, useMantineColorScheme } from "@mantine/core";
import { IconCheck, IconLanguage, IconMoon, IconSun } from "@tabler/icons-react";
import { useTranslation } from "react-i18next";
import { chooseLanguage, type Language, languages } from "@/lib/i18n";
import { IconButton } from "./IconButton";

/** The switches for language and theme, in the header and on screens outside the shell. */
export function Preferences() {
  const { t, i18n } = useTranslation();
  const { toggleColorScheme } = useMantineColorScheme();
  const dark = useComputedColorScheme() === "dark";
  return (
    <>
      <Menu position="bottom-end" width={160}>
        <Menu.Target>
          <IconButton icon={IconLanguage} label={t("shell.language")} />
        </Menu.Target>
        <Menu.Dropdown>
          {Object.entries(languages).map(([code, name]) => (
            <Menu.Item
              key={code}
              lang={code}
              onClick={() => chooseLanguage(code as Language)}
              rightSection={code === i18n.language && <IconCheck size={16} aria-hidden />}
            >
              {name}
            </Menu.Item>
          ))}
        </Menu.Dropdown>
      </Menu>
      <IconButton
        icon={dark ? IconSun : IconMoon}
        label={dark ? t("shell.light") : t("shell.dark")}
        onClick={() => toggleColorScheme()}
      />
    </>
  );
}
