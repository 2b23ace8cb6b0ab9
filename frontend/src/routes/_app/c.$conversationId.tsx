import { createFileRoute } from "@tanstack/react-router";
import { ConversationPage } from "@/features/conversations/ConversationPage";

export const Route = createFileRoute("/_app/c/$conversationId")({
  remountDeps: ({ params }) => params,
  component: ConversationPage,
});
