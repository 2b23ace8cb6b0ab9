import { Alert, Badge, Button, Group, NativeSelect, Text, TextInput } from "@mantine/core";
import { useDebouncedCallback } from "@mantine/hooks";
import { IconSearch, IconUserOff, IconUserPlus, IconUsers } from "@tabler/icons-react";
import { getRouteApi } from "@tanstack/react-router";
import { useState } from "react";
import { useTranslation } from "react-i18next";
import { useQuery } from "urql";
import { graphql } from "@/api/graphql";
import { useAction } from "@/api/useAction";
import { TransferDialog } from "@/features/sharing/TransferDialog";
import { formatDateTime, formatList, formatNumber } from "@/lib/format";
import { optionsOf } from "@/lib/options";
import { usePages } from "@/lib/usePages";
import { DataTable, NameCell } from "@/ui/DataTable";
import { EmptyState } from "@/ui/EmptyState";
import { ButtonLink, TextLink } from "@/ui/links";
import { Page } from "@/ui/Page";
import { Pager } from "@/ui/Pager";
import { QueryState } from "@/ui/QueryState";
import { RelativeTime } from "@/ui/RelativeTime";
import { SecretDialog } from "@/ui/SecretDialog";
import { StatusBadge } from "@/ui/StatusBadge";
import { UserActions } from "./UserActions";
import { Places, UserDialog, UserFragment, type UserRow } from "./UserDialog";
import { unitOptions } from "./units";

const Users = graphql(
  `query Users($filter: UserFilter, $after: Cursor) {
    users(filter: $filter, after: $after) { nodes { ...UserRow } totalCount pageInfo { hasNextPage endCursor } }
    leavers: users(first: 5, filter: { disabled: true, ownsSchedules: true }) {
      nodes { id name account { scheduleCount } }
    }
  }`,
  [UserFragment],
);
const CreatePasswordLink = graphql(`
  mutation CreatePasswordLink($userId: ID!) { createPasswordLink(userId: $userId) { url expiresAt mailed } }
`);

const route = getRouteApi("/_app/settings/users");

export function UsersPage() {
  const { t } = useTranslation("people");
  const { q, group, unit, state } = route.useSearch();
  const filter = { search: q, groupId: group, orgUnitId: unit, disabled: state && state === "disabled" };
  const pages = usePages(JSON.stringify(filter));
  const query = useQuery({ query: Users, variables: { filter, after: pages.after } });
  const createLink = useAction(CreatePasswordLink);
  const [edited, setEdited] = useState<{ user?: UserRow }>();
  const [leaving, setLeaving] = useState<{ id: string; name: string }>();
  const [link, setLink] = useState<{ user: UserRow; url: string; expiresAt: string; mailed: boolean }>();

  async function showLink(user: UserRow) {
    const data = await createLink.run({ userId: user.id });
    if (data) setLink({ user, ...data.createPasswordLink });
  }

  return (
    <Page
      title={t("users.title")}
      description={t("users.hint")}
      actions={
        <Button leftSection={<IconUserPlus size={16} aria-hidden />} onClick={() => setEdited({})}>
          {t("users.invite")}
        </Button>
      }
    >
      {query[0].data?.leavers.nodes.map((user) => (
        <Alert key={user.id} color="orange" icon={<IconUserOff aria-hidden />} py="xs">
          <Group justify="space-between" gap="xs">
            <Text size="sm">{t("users.stranded", { name: user.name, count: user.account?.scheduleCount })}</Text>
            <Button variant="default" size="xs" onClick={() => setLeaving(user)}>
              {t("transfer.submit")}
            </Button>
          </Group>
        </Alert>
      ))}
      <Filters />
      <QueryState query={query}>
        {({ users }) => (
          <>
            <DataTable
              label={t("users.title")}
              rows={users.nodes}
              columns={[
                { header: t("name"), cell: (user) => <NameCell name={user.name} detail={user.email} /> },
                { header: t("users.state"), cell: (user) => <UserState user={user} /> },
                {
                  header: t("groups.title"),
                  visibleFrom: "lg",
                  cell: ({ account }) => (
                    <NameCell
                      name={formatList(account?.groups.map(({ name }) => name) ?? [])}
                      detail={account?.orgUnit?.name}
                    />
                  ),
                },
                { header: t("permission.schedules"), visibleFrom: "sm", cell: (user) => <ScheduleCount user={user} /> },
                {
                  header: t("users.lastSignIn"),
                  visibleFrom: "md",
                  cell: ({ account }) => <RelativeTime time={account?.lastSignInAt} />,
                },
              ]}
              actions={(user) => (
                <UserActions
                  user={user}
                  onEdit={() => setEdited({ user })}
                  onLink={() => showLink(user)}
                  onTransfer={() => setLeaving(user)}
                />
              )}
              empty={
                <EmptyState
                  icon={IconUsers}
                  title={t("users.noMatch")}
                  action={
                    <ButtonLink to="/settings/users" variant="default">
                      {t("users.clear")}
                    </ButtonLink>
                  }
                />
              }
            />
            <Pager pages={pages} size={50} page={users} />
          </>
        )}
      </QueryState>
      {edited && <UserDialog user={edited.user} onClose={() => setEdited(undefined)} onCreated={showLink} />}
      {leaving && <TransferDialog from={leaving} onClose={() => setLeaving(undefined)} />}
      {link && (
        <SecretDialog
          title={t(link.user.account?.hasPassword ? "users.resetFor" : "users.invitationFor", { name: link.user.name })}
          hint={t(link.mailed ? "users.linkMailed" : "users.linkHint", {
            email: link.user.email,
            until: formatDateTime(link.expiresAt),
          })}
          label={t("users.link")}
          value={link.url}
          onClose={() => setLink(undefined)}
        />
      )}
    </Page>
  );
}

function UserState({ user: { admin, disabled, account } }: { user: UserRow }) {
  const { t } = useTranslation("people");
  const invited = !account?.hasPassword && !account?.singleSignOn;
  return (
    <Group gap={4} miw="max-content">
      {disabled && <StatusBadge status="DISABLED" />}
      {!disabled &&
        (invited ? <StatusBadge status="PENDING" label={t("users.invited")} /> : <StatusBadge status="ACTIVE" />)}
      {admin && <Badge>{t("admin")}</Badge>}
    </Group>
  );
}

function ScheduleCount({ user: { id, account } }: { user: UserRow }) {
  if (!account?.scheduleCount) return formatNumber(0);
  return (
    <TextLink to="/scheduler" search={{ owner: id }}>
      {formatNumber(account.scheduleCount)}
    </TextLink>
  );
}

function Filters() {
  const { t } = useTranslation("people");
  const search = route.useSearch();
  const navigate = route.useNavigate();
  const [{ data }] = useQuery({ query: Places });
  const change = (name: keyof typeof search, value: string) =>
    navigate({ search: (old) => ({ ...old, [name]: value || undefined }), replace: true });
  const type = useDebouncedCallback((q: string) => change("q", q), 250);
  const selects = [
    {
      name: "state",
      options: (["enabled", "disabled"] as const).map((value) => ({ value, label: t(`users.${value}`) })),
    },
    { name: "group", options: optionsOf(data?.groups) ?? [] },
    { name: "unit", options: unitOptions(data?.orgUnits ?? []) },
  ] as const;
  return (
    <Group gap="xs">
      <TextInput
        type="search"
        aria-label={t("search")}
        placeholder={t("users.searchHint")}
        leftSection={<IconSearch size={16} aria-hidden />}
        defaultValue={search.q}
        onChange={(event) => type(event.currentTarget.value)}
        flex="1 1 200px"
      />
      {selects
        .filter(({ options }) => options.length > 0)
        .map(({ name, options }) => (
          <NativeSelect
            key={name}
            maw={200}
            aria-label={t(`users.any.${name}`)}
            data={[{ value: "", label: t(`users.any.${name}`) }, ...options]}
            value={search[name] ?? ""}
            onChange={(event) => change(name, event.currentTarget.value)}
          />
        ))}
    </Group>
  );
}
