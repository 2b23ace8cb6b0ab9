import { graphql } from "@/api/graphql";

export const Resend = graphql(`mutation Resend($id: ID!) { resendDelivery(id: $id) { id } }`);

export const Drop = graphql(`mutation DropDelivery($id: ID!) { dropDelivery(id: $id) { id } }`);

/** The reason code of a delivery that waits for a person, because a figure is in doubt. */
export const heldForFigures = "figures_held";
