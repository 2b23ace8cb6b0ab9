import { graphql, type ResultOf } from "@/api/graphql";

export const ProvidersQuery = graphql(`
  query Providers {
    providers {
      id revision name kind baseUrl hasApiKey maxConcurrentCalls
      models { id revision name kind everyone images efforts defaultEffort maxOutputTokens inputPrice outputPrice priced fallbackModelId }
    }
  }
`);

export type Provider = ResultOf<typeof ProvidersQuery>["providers"][number];
export type Model = Provider["models"][number];

export const TestProvider = graphql(`
  mutation TestProvider($input: TestProviderInput!) {
    testProvider(input: $input) { error models { name efforts images maxOutputTokens } }
  }
`);

export type ProviderTest = ResultOf<typeof TestProvider>["testProvider"];

export const ChatModelsQuery = graphql(`
  query ChatModels {
    models(kind: CHAT) { id name providerName efforts }
  }
`);
