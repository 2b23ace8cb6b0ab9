import "graphiql/setup-workers/vite";
import "graphiql/style.css";
import { createGraphiQLFetcher } from "@graphiql/toolkit";
import { GraphiQL } from "graphiql";
import { createClient } from "graphql-ws";
import { createRoot } from "react-dom/client";

const example = `# Requests use your session. To act as an API token, add the header
# {"Authorization": "Bearer TOKEN"}.

query Schedules {
  schedules(first: 10) {
    totalCount
    nodes {
      name
      state
      nextRunAt
    }
  }
}

subscription Runs {
  runChanged {
    status
    schedule {
      name
    }
  }
}
`;

// The editor's headers go into the socket's init payload, which is where the server looks for a token.
let headers: Record<string, unknown> = {};
const send = createGraphiQLFetcher({
  url: "/graphql",
  enableIncrementalDelivery: false,
  wsClient: createClient({ url: `${location.origin.replace(/^http/, "ws")}/graphql`, connectionParams: () => headers }),
});
const fetcher: typeof send = (params, options) => {
  headers = options?.headers ?? {};
  return send(params, options);
};

const root = document.getElementById("root");
if (root) createRoot(root).render(<GraphiQL fetcher={fetcher} defaultQuery={example} />);
