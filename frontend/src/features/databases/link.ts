import { type FragmentOf, graphql, type Schema } from "@/api/graphql";
import { filledHeaders, type Header } from "@/features/http/request";
import { minute } from "@/lib/format";

export const LinkFields = graphql(`
  fragment LinkFields on LinkedTable {
    id name canEdit url scheduleId file maxAge rows notes dataAsOf problem columnsChanged
    headers { name value secret }
    options { sheet part path dateOrder decimalMark encoding headerRow split sideBySide summaryRows columns { name readAs } }
  }
`);
export type Link = FragmentOf<typeof LinkFields>;
export type LinkOptions = Schema<"LinkOptionsInput">;

export const RefreshLink = graphql(`
  mutation RefreshLinkedTable($id: ID!, $acceptColumns: Boolean) { refreshLinkedTable(id: $id, acceptColumns: $acceptColumns) { id } }
`);

/** The form of a link. Its fields have the names of the API's, so that errors land on them. */
export interface LinkValues {
  kind: "address" | "script";
  table: string;
  name: string;
  private: boolean;
  url: string;
  headers: Header[];
  scheduleId: string;
  file: string;
  maxAge: number | null;
}

export function linkValues(link: Link | undefined): LinkValues {
  return {
    kind: link?.scheduleId ? "script" : "address",
    table: link?.name ?? "",
    name: "",
    private: false,
    url: link?.url ?? "",
    headers: link?.headers ?? [],
    scheduleId: link?.scheduleId ?? "",
    file: link?.file ?? "",
    maxAge: link?.maxAge ?? minute,
  };
}

/** The source to send. The fields of the other kind are empty, which removes what is stored of them. */
export function sourceOf({ kind, url, headers, scheduleId, file }: LinkValues) {
  if (kind === "script") return { url: "", headers: [], scheduleId, file };
  return { url, headers: filledHeaders(headers), scheduleId: "", file: "" };
}
