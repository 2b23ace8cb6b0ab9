import { graphql } from "@/api/graphql";

export const UnreadAlerts = graphql(`subscription UnreadAlerts { unreadAlerts }`);
