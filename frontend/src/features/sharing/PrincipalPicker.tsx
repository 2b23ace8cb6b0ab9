import { Group, Select, type SelectProps } from "@mantine/core";
import { useDebouncedValue } from "@mantine/hooks";
import { IconSearch, IconSitemap, IconUser, IconUsersGroup } from "@tabler/icons-react";
import { type ReactNode, useState } from "react";
import { useTranslation } from "react-i18next";
import { useQuery } from "urql";
import { type FragmentOf, graphql } from "@/api/graphql";
import { NameCell } from "@/ui/DataTable";

export const PrincipalFragment = graphql(`fragment Principal on Principal { id kind name detail }`);
export type Principal = FragmentOf<typeof PrincipalFragment>;

const Principals = graphql(
  `query Principals($search: String!, $kinds: [PrincipalKind!]) {
    principals(search: $search, kinds: $kinds) { ...Principal }
  }`,
  [PrincipalFragment],
);

const icons = { USER: IconUser, GROUP: IconUsersGroup, ORG_UNIT: IconSitemap };

interface PrincipalPickerProps extends Pick<SelectProps, "label" | "description" | "error"> {
  /** By default users, groups and units. */
  kinds?: Principal["kind"][];
  /** Ids that are not offered. */
  exclude: string[];
  onPick(principal: Principal): void;
}

/** Searches people, groups and units on the server, and hands over each one that is picked. */
export function PrincipalPicker({ kinds, exclude, onPick, ...select }: PrincipalPickerProps) {
  const { t } = useTranslation("sharing");
  const [typed, setTyped] = useState("");
  const [search] = useDebouncedValue(typed, 150);
  const [{ data }] = useQuery({ query: Principals, variables: { search, kinds } });
  const found = new Map(data?.principals.filter(({ id }) => !exclude.includes(id)).map((p) => [p.id, p]));
  return (
    <Select
      searchable
      value={null}
      searchValue={typed}
      onSearchChange={setTyped}
      placeholder={t(kinds ? "findPeople" : "findAnyone")}
      leftSection={<IconSearch size={16} aria-hidden />}
      nothingFoundMessage={data && t("nobodyFound")}
      data={[...found.values()].map(({ id, name }) => ({ value: id, label: name }))}
      filter={({ options }) => options}
      renderOption={({ option }) => {
        const principal = found.get(option.value);
        return principal && <PrincipalRow principal={principal} />;
      }}
      onChange={(id) => {
        const principal = id && found.get(id);
        if (principal) onPick(principal);
        setTyped("");
      }}
      {...select}
    />
  );
}

export function PrincipalRow({ principal, children }: { principal: Omit<Principal, "id">; children?: ReactNode }) {
  const { t } = useTranslation("sharing");
  const Glyph = icons[principal.kind];
  const kind = principal.kind === "USER" ? "" : t(`kind.${principal.kind}`);
  return (
    <Group gap="sm" wrap="nowrap">
      <Glyph size={20} stroke={1.6} color="var(--mantine-color-dimmed)" style={{ flex: "none" }} aria-hidden />
      <NameCell name={principal.name} detail={[kind, principal.detail].filter(Boolean).join(" · ")} />
      {children && (
        <Group gap={4} ml="auto" wrap="nowrap" flex="none">
          {children}
        </Group>
      )}
    </Group>
  );
}

export function asPrincipal({ id, name, email }: { id: string; name: string; email: string }): Principal {
  return { id, name, kind: "USER", detail: email };
}
