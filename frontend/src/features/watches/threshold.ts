import type { SourceKind } from "./values";

export const comparisons = { above: ">", atLeast: ">=", below: "<", atMost: "<=", is: "==", isNot: "!=" } as const;
export type Comparison = keyof typeof comparisons;

/** What a threshold compares: a column or field, the first match of a selector, the number of items, or the status of an answer. */
export type Measure = "field" | "match" | "count" | "status";

/** A condition that compares one value with a constant. */
export interface Threshold {
  measure: Measure;
  /** The column of a query's first row, or the dotted path of a field in an answer. */
  field: string;
  comparison: Comparison;
  /** The constant, without quotation marks. */
  bound: string;
}

const measures: Record<SourceKind, Measure[]> = {
  sql: ["field", "count"],
  http: ["field", "status", "count"],
  feed: ["count"],
  mailbox: ["count"],
  heartbeat: [],
};

/** What a source offers to compare. A page that is read with a selector has matches, and no fields. */
export function measuresOf(kind: SourceKind, hasSelector: boolean): Measure[] {
  return measures[kind].map((measure) => (measure === "field" && hasSelector ? "match" : measure));
}

const plainName = /^[A-Za-z_]\w*$/;
const index = /^\d+$/;
const numberOrTruth = /^(-?(0|[1-9]\d*)(\.\d+)?|true|false)$/;

function member(name: string): string {
  return plainName.test(name) ? `.${name}` : `[${JSON.stringify(name)}]`;
}

function subjectOf(kind: SourceKind, { measure, field }: Threshold): string {
  if (measure === "match") return "items[0]";
  if (measure !== "field") return measure;
  if (kind === "sql") return `rows[0]${member(field.trim())}`;
  const steps = field
    .trim()
    .replaceAll(/\[(\d+)\]/g, ".$1")
    .replace(/^\$?\./, "")
    .split(".");
  return `body${steps.map((step) => (index.test(step) ? `[${step}]` : member(step))).join("")}`;
}

/** The expression of a threshold. Without a bound it is no valid one, so that it cannot be saved. */
export function conditionOf(kind: SourceKind, threshold: Threshold): string {
  const bound = threshold.bound.trim();
  const constant = bound === "" || numberOrTruth.test(bound) ? bound : JSON.stringify(bound);
  return `${subjectOf(kind, threshold)} ${comparisons[threshold.comparison]} ${constant}`;
}

const measureOfRoot: Record<string, Measure> = { count: "count", status: "status", "items[0]": "match" };
const shape = /^(count|status|rows\[0\]|items\[0\]|body)(\S*|\[".*"\])\s*([<>]=?|[=!]=)\s*"?(.*?)"?$/;

/** The threshold that an expression spells, if the three fields can show all of it. */
export function thresholdOf(kind: SourceKind, condition: string, hasSelector = false): Threshold | undefined {
  const [, root = "", path = "", operator, bound = ""] = shape.exec(condition.trim()) ?? [];
  const comparison = (Object.keys(comparisons) as Comparison[]).find((name) => comparisons[name] === operator);
  const measure = measureOfRoot[root] ?? "field";
  if (!comparison || !measuresOf(kind, hasSelector).includes(measure)) return undefined;
  if (comparesSize(comparison) && Number.isNaN(Number(bound))) return undefined;

  const field = path.replaceAll(/\["?(.*?)"?\]/g, ".$1").replace(/^\./, "");
  const threshold: Threshold = { measure, field, comparison, bound };
  const withoutSpaces = (text: string) => text.replaceAll(/\s/g, "");
  return withoutSpaces(conditionOf(kind, threshold)) === withoutSpaces(condition) ? threshold : undefined;
}

/** Whether the bound must be a number. */
export function comparesSize(comparison: Comparison): boolean {
  return comparison !== "is" && comparison !== "isNot";
}

/** A typed bound. One that is a number as the language writes it, such as 1,500, becomes a plain one. */
export function boundOf(typed: string, language: string): string {
  const point = (1.5).toLocaleString(language).charAt(1);
  const group = point === "." ? "," : ".";
  const number = new RegExp(`^-?(\\d+|[1-9]\\d{0,2}([${group}]\\d{3})+)([${point}]\\d+)?$`);
  return number.test(typed.trim()) ? typed.trim().replaceAll(group, "").replace(point, ".") : typed;
}
