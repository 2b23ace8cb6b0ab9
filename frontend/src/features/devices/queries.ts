import { graphql, type ResultOf } from "@/api/graphql";

export const DevicesChanged = graphql(`subscription DevicesChanged { devicesChanged }`);

export const Fleet = graphql(`
  query Fleet {
    devices {
      id revision name state online capacity slots load drained lastSeenAt hostname platform runnerVersion canEdit
      pool { id name }
    }
    pools { id revision name description canEdit }
  }
`);

export type Device = ResultOf<typeof Fleet>["devices"][number];
export type Pool = ResultOf<typeof Fleet>["pools"][number];
