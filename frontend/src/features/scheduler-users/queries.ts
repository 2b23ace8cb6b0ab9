import { graphql, type ResultOf } from "@/api/graphql";

export const Identities = graphql(`
  query SchedulerUsers {
    schedulerUsers {
      id revision name description global teamIds processIds canEdit
      role { id name }
      runAsUsers { id name }
      pools { poolId name role }
      checklist { item done }
    }
    runAsUsers { id revision name licensed busy defaultDeviceId canEdit credentials { deviceId deviceName account } }
    deviceSettings { licenses licensesUsed poolAdmin }
  }
`);

export type SchedulerUser = ResultOf<typeof Identities>["schedulerUsers"][number];
export type RunAsUser = ResultOf<typeof Identities>["runAsUsers"][number];
