import { useTranslation } from "react-i18next";
import { useQuery } from "urql";
import { graphql } from "@/api/graphql";
import { useAction } from "@/api/useAction";
import { EditFields, UnapprovedEdits } from "./UnapprovedEdits";

const Guarded = graphql(
  `query GuardedEdits($id: ID!) {
    flow(id: $id) { unapprovedEdits { ...EditFields } }
    script(id: $id) { unapprovedEdits { ...EditFields } }
  }`,
  [EditFields],
);
const Approve = graphql(
  `mutation ApproveEdits($id: ID!, $last: ID!) { approveEdits(resourceId: $id, lastEditId: $last) }`,
);

/** Shows the edits that the owner must approve before a flow or a script may use its secrets again. */
export function SecretsNotice({ id }: { id: string }) {
  const { t } = useTranslation("sharing");
  const [{ data }] = useQuery({ query: Guarded, variables: { id } });
  const approve = useAction(Approve);
  const edits = (data?.flow ?? data?.script)?.unapprovedEdits ?? [];
  const last = edits.at(-1)?.id;
  if (!last) return null;
  return (
    <UnapprovedEdits
      message={t("secretsHeld")}
      edits={edits}
      pending={approve.pending}
      onApprove={() => approve.run({ id, last })}
    />
  );
}
