import { NativeSelect, Stack, Text } from "@mantine/core";
import { useForm } from "@mantine/form";
import { IconX } from "@tabler/icons-react";
import { useTranslation } from "react-i18next";
import { useQuery } from "urql";
import { graphql, type ResultOf } from "@/api/graphql";
import { queryOnce } from "@/api/queryOnce";
import { useEdit } from "@/api/useEdit";
import { Dialog } from "@/ui/Dialog";
import { FormDialog } from "@/ui/FormDialog";
import { IconButton } from "@/ui/IconButton";
import { QueryState } from "@/ui/QueryState";
import { asPrincipal, PrincipalFragment, PrincipalPicker, PrincipalRow } from "./PrincipalPicker";

const SharingQuery = graphql(
  `query Sharing($resourceId: ID!) {
    sharing(resourceId: $resourceId) {
      owner { id name email }
      access
      canManage
      revision
      grants { access principal { ...Principal } }
    }
  }`,
  [PrincipalFragment],
);
const SetGrants = graphql(`
  mutation SetGrants($resourceId: ID!, $grants: [GrantInput!]!, $revision: ID) {
    setGrants(resourceId: $resourceId, grants: $grants, expectedRevision: $revision) { access }
  }
`);

type Sharing = NonNullable<ResultOf<typeof SharingQuery>["sharing"]>;

export interface ShareSubject {
  resourceId: string;
  name: string;
  /** Words for the two levels, where "Can view" and "Can edit" would mislead. */
  levels?: { READ: string; WRITE: string };
  /** A sentence on what sharing this kind of thing means. */
  hint?: string;
}

type ShareDialogProps = ShareSubject & { onClose(): void };

const idFields = { USER: "userId", GROUP: "groupId", ORG_UNIT: "orgUnitId" } as const;

export default function ShareDialog(props: ShareDialogProps) {
  const { t } = useTranslation("sharing");
  const query = useQuery({ query: SharingQuery, variables: { resourceId: props.resourceId } });
  const [{ data, error }] = query;
  if (data?.sharing?.canManage) return <GrantsForm {...props} sharing={data.sharing} />;
  if (!data && !error) return null;
  return (
    <Dialog onClose={props.onClose} title={t("title", { name: props.name })}>
      <QueryState query={query}>
        {({ sharing }) => (
          <Text size="sm">
            {sharing
              ? `${t(sharing.access === "WRITE" ? "yours.WRITE" : "yours.READ")} ${t("onlyOwner", { name: sharing.owner?.name ?? "Belfry" })}`
              : t("notFound.description")}
          </Text>
        )}
      </QueryState>
    </Dialog>
  );
}

function valuesOf({ grants }: Sharing) {
  return { grants: grants.map(({ principal, access }) => ({ ...principal, access })) };
}

function GrantsForm({ resourceId, name, levels, hint, sharing, onClose }: ShareDialogProps & { sharing: Sharing }) {
  const { t } = useTranslation("sharing");
  const form = useForm({ initialValues: valuesOf(sharing) });
  const { grants } = form.values;
  const save = useEdit(SetGrants, {
    form,
    stored: sharing,
    valuesOf,
    read: async () => (await queryOnce(SharingQuery, { resourceId })).sharing,
    success: t("sharingSaved"),
  });

  async function submit() {
    const saved = await save.run((values, revision) => ({
      resourceId,
      revision,
      grants: values.grants.map(({ id, kind, access }) => ({ access, [idFields[kind]]: id })),
    }));
    if (saved) onClose();
  }

  return (
    <FormDialog title={t("title", { name })} onClose={onClose} onSubmit={submit} pending={save.pending} size="lg">
      <PrincipalPicker
        label={t("shareWith")}
        description={hint}
        exclude={[sharing.owner?.id ?? "", ...grants.map(({ id }) => id)]}
        onPick={(principal) => form.insertListItem("grants", { ...principal, access: "READ" })}
      />
      <Stack gap="xs" mt="xs">
        {sharing.owner && (
          <PrincipalRow principal={asPrincipal(sharing.owner)}>
            <Text size="sm" c="dimmed">
              {t("owner")}
            </Text>
          </PrincipalRow>
        )}
        {grants.map((grant, index) => (
          <PrincipalRow key={grant.id} principal={grant}>
            <NativeSelect
              size="xs"
              aria-label={t("accessOf", { name: grant.name })}
              data={(["READ", "WRITE"] as const).map((value) => ({
                value,
                label: levels?.[value] ?? t(`level.${value}`),
              }))}
              {...form.getInputProps(`grants.${index}.access`)}
            />
            <IconButton
              icon={IconX}
              label={t("removeName", { name: grant.name })}
              onClick={() => form.removeListItem("grants", index)}
            />
          </PrincipalRow>
        ))}
        {grants.length === 0 && (
          <Text size="sm" c="dimmed">
            {t("notShared")}
          </Text>
        )}
      </Stack>
    </FormDialog>
  );
}
