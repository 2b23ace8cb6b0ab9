import { NativeSelect, SimpleGrid } from "@mantine/core";
import { useTranslation } from "react-i18next";
import type { Schema } from "@/api/graphql";
import { kinds } from "@/api/permissions";

type Permissions = Schema<"PermissionsInput">;

interface PermissionFieldsProps {
  value: Permissions;
  onChange(value: Permissions): void;
  /** Offers to leave a permission unset, so that groups and the defaults decide. */
  inheritable?: boolean;
}

const fields = [
  { name: "scheduledTasks", choices: [false, true] } as const,
  ...kinds.map((name) => ({ name, choices: ["NONE", "READ", "WRITE"] }) as const),
];

export function PermissionFields({ value, onChange, inheritable }: PermissionFieldsProps) {
  const { t } = useTranslation("people");
  return (
    <SimpleGrid cols={{ base: 1, xs: 2 }} spacing="sm" verticalSpacing="xs">
      {fields.map(({ name, choices }) => (
        <NativeSelect
          key={name}
          label={t(`permission.${name}`)}
          value={String(value[name] ?? "")}
          data={[
            ...(inheritable ? [{ value: "", label: t("level.inherit") }] : []),
            ...choices.map((choice) => ({ value: String(choice), label: t(`level.${choice}`) })),
          ]}
          onChange={({ currentTarget }) =>
            onChange({ ...value, [name]: choices.find((choice) => String(choice) === currentTarget.value) })
          }
        />
      ))}
    </SimpleGrid>
  );
}
