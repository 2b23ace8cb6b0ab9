import { IconSitemap } from "@tabler/icons-react";
import { useQuery } from "urql";
import { graphql } from "@/api/graphql";
import { useAction } from "@/api/useAction";
import { TargetListPage } from "@/features/targets/TargetListPage";

const List = graphql(`
  query Flows {
    rows: flows { id name description canEdit updatedAt owner { name } }
    viewer { account { permissions { access: flows } } }
  }
`);
const Delete = graphql(`mutation DeleteFlow($id: ID!) { deleteFlow(id: $id) }`);

export function FlowsPage() {
  return (
    <TargetListPage
      subject="flows"
      icon={IconSitemap}
      query={useQuery({ query: List })}
      linkTo={(flowId) => ({ to: "/flows/$flowId", params: { flowId } })}
      onDelete={useAction(Delete, { mayStopSchedules: true }).run}
    />
  );
}
