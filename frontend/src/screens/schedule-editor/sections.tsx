import { lazy, Suspense } from "react";
import type { EditorSectionProps } from "@/features/schedules/editorSection";
import type { TargetKind } from "@/features/schedules/types";
import { does, isPrompted, onlyWatches, spends, targetOf } from "@/screens/targetKinds";
import { AfterFields } from "./AfterFields";

const AttachmentsField = lazy(() => import("@/features/knowledge/AttachmentsField"));
const EffortField = lazy(() => import("@/features/agents/EffortField"));
const SupervisionSection = lazy(() => import("@/features/agents/SupervisionSection"));
const NotificationsSection = lazy(() => import("@/features/notifications/NotificationsSection"));
const ConversationField = lazy(() => import("@/features/conversations/ConversationField"));
const BudgetFields = lazy(() => import("@/features/usage/BudgetFields"));

const RehearseButton = lazy(() => import("@/features/figures/RehearseButton"));
const FigureCheckField = lazy(() => import("@/features/figures/FigureCheckField"));
const ParametersSection = lazy(() => import("@/features/reports/ParametersSection"));

const agentFields = ["documentIds", "completenessCheck", "memory"];
const conversationFields = ["conversationMode", "conversationId"];
const budgetFields = [
  "policy.maxTokensPerRun",
  "policy.maxCostPerRun",
  "policy.maxTokensPerMonth",
  "policy.maxCostPerMonth",
];

/** The input fields of `AdvancedFields`, as dotted paths. */
export const advancedFields = [...conversationFields, ...budgetFields, "afterScheduleIds", "afterWindow"];

/** The input fields that are not shown for a kind of target, and so are not sent. */
export function hiddenFields(kind: TargetKind) {
  const hidden: string[] = [];
  if (!does(kind, "tools")) hidden.push(...agentFields);
  if (!does(kind, "approvals")) hidden.push("autonomy");
  if (!isPrompted(kind)) hidden.push("effort", ...conversationFields);
  if (!spends(kind)) hidden.push(...budgetFields);
  return hidden;
}

export function FieldsUnderPrompt(props: EditorSectionProps) {
  return (
    <>
      <Suspense>{does(props.targetKind, "tools") && <AttachmentsField {...props} />}</Suspense>
      <Suspense>{isPrompted(props.targetKind) && <EffortField {...props} />}</Suspense>
      <Suspense>{isPrompted(props.targetKind) && <RehearseButton {...props} />}</Suspense>
    </>
  );
}

export function SectionsAfterTiming(props: EditorSectionProps) {
  return (
    <>
      <Suspense>
        <ParametersSection {...props} />
      </Suspense>
      <Suspense>
        {does(props.targetKind, "approvals") && !onlyWatches(props.targetKind, props.input.target) && (
          <SupervisionSection {...props} usesTools={does(props.targetKind, "tools")} />
        )}
      </Suspense>
      <Suspense>
        <NotificationsSection {...props} linkVariables={targetOf(props.targetKind)?.variables ?? ["chat_url"]} />
      </Suspense>
    </>
  );
}

export function AdvancedFields(props: EditorSectionProps) {
  return (
    <>
      {(!("event" in props.input.trigger) || props.errors.afterScheduleIds) && <AfterFields {...props} />}
      <Suspense>{spends(props.targetKind) && <FigureCheckField {...props} />}</Suspense>
      <Suspense>{isPrompted(props.targetKind) && <ConversationField {...props} />}</Suspense>
      <Suspense>{spends(props.targetKind) && <BudgetFields {...props} />}</Suspense>
    </>
  );
}
