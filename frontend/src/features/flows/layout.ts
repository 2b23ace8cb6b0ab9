import { Graph, layout } from "@dagrejs/dagre";

export const nodeSize = { width: 208, height: 56 };

export interface Placed {
  key: string;
  needs: readonly string[];
  when: string | null;
  unless: string | null;
  inside: string | null;
}

/** An arrow between two steps, by their places in the list. */
export interface Link {
  from: number;
  to: number;
  label?: "true" | "false" | "item";
}

/** The label of the arrow from the step `key`, if that is one of this step's conditions. */
function branchLabel(step: Placed, key: string): Link["label"] {
  if (key === step.when) return "true";
  if (key === step.unless) return "false";
  return undefined;
}

function linksOf(steps: readonly Placed[]): Link[] {
  const indexOf = (key: string | null) => steps.findIndex((step) => step.key === key);
  /** What follows a for-each step follows the last steps inside it. */
  const exitsOf = (key: string) => {
    const body = steps.filter((step) => step.inside === key);
    const last = body.filter((step) => !body.some((other) => other.needs.includes(step.key)));
    return last.length > 0 ? last.map((step) => indexOf(step.key)) : [indexOf(key)];
  };
  const links = steps.flatMap((step, to): Link[] => {
    const own = step.needs
      .filter((key) => key !== step.inside)
      .flatMap((key) => {
        const label = branchLabel(step, key);
        return exitsOf(key).map((from): Link => ({ from, to, label }));
      });
    const opensLoop = step.inside && !own.some(({ from }) => steps[from]?.inside === step.inside);
    return opensLoop ? [...own, { from: indexOf(step.inside), to, label: "item" }] : own;
  });
  const known = links.filter(({ from, to }) => from >= 0 && from !== to);
  return known.filter((link) => link.label || !isImplied(link, known));
}

/** Whether a longer path joins the same steps. Such a link would only cross the steps between them. */
function isImplied(link: Link, links: Link[]) {
  const reached = new Set([link.from]);
  // The loop also visits what is added to the set on the way.
  for (const from of reached) {
    for (const other of links) if (other !== link && other.from === from) reached.add(other.to);
  }
  return reached.has(link.to);
}

/** Places steps from top to bottom, with a frame around each for-each step and what is inside it. */
export function layOut(steps: readonly Placed[]) {
  const graph = new Graph({ compound: true }).setGraph({ nodesep: 28, ranksep: 48 }).setDefaultEdgeLabel(() => ({}));
  const loops = [...new Set(steps.map((step) => step.inside))].filter((key) => key !== null);
  for (const key of loops) graph.setNode(`loop ${key}`, {});
  for (const [index, step] of steps.entries()) {
    graph.setNode(String(index), { ...nodeSize });
    const loop = step.inside ?? loops.find((key) => key === step.key);
    if (loop) graph.setParent(String(index), `loop ${loop}`);
  }
  const links = linksOf(steps);
  for (const { from, to } of links) graph.setEdge(String(from), String(to));
  layout(graph);

  const box = (id: string): { x: number; y: number; width: number; height: number } => {
    const { x, y, width, height } = graph.node(id);
    return { x: x - width / 2, y: y - height / 2, width, height };
  };
  return { boxes: steps.map((_, index) => box(String(index))), frames: loops.map((key) => box(`loop ${key}`)), links };
}
