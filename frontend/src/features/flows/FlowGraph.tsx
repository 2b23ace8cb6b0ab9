import "@xyflow/react/dist/style.css";
import { Text, ThemeIcon, useComputedColorScheme } from "@mantine/core";
import {
  Background,
  Controls,
  type Edge,
  Handle,
  MarkerType,
  type Node,
  type NodeProps,
  Position,
  ReactFlow,
} from "@xyflow/react";
import { type ReactNode, useMemo } from "react";
import { useTranslation } from "react-i18next";
import classes from "./FlowGraph.module.css";
import { kindIcons } from "./kinds";
import { layOut, nodeSize, type Placed } from "./layout";
import type { Kind } from "./values";

export interface GraphStep extends Placed {
  kind: Kind;
  /** In place of the kind's name, such as the step's state. */
  detail?: ReactNode;
  /** A CSS colour for the border. */
  color?: string;
}

interface FlowGraphProps {
  steps: GraphStep[];
  /** A place in `steps`. */
  selected: number;
  onSelect(index: number): void;
  /** When given, dragging from one step to another makes the second wait for the first. */
  onConnect?(from: number, to: number): void;
}

type StepNode = Node<{ step: GraphStep; chosen: boolean }, "step">;

function StepBox({ data: { step, chosen }, isConnectable }: NodeProps<StepNode>) {
  const { t } = useTranslation("flows");
  const Glyph = kindIcons[step.kind];
  return (
    <>
      <Handle type="target" position={Position.Top} isConnectable={isConnectable} aria-hidden />
      <button type="button" className={classes.step} aria-pressed={chosen} style={{ borderColor: step.color }}>
        <ThemeIcon component="span" variant="light" size={34}>
          <Glyph size={19} stroke={1.7} aria-hidden />
        </ThemeIcon>
        <span className={classes.words}>
          <Text span size="sm" fw={600} truncate maw="100%">
            {step.key}
          </Text>{" "}
          {step.detail ?? (
            <Text span size="xs" c="dimmed">
              {t(`kind.${step.kind}`)}
            </Text>
          )}
        </span>
      </button>
      <Handle type="source" position={Position.Bottom} isConnectable={isConnectable} aria-hidden />
    </>
  );
}

const nodeTypes = { step: StepBox, frame: () => <div className={classes.frame} /> };
// Sizes and handles are known, so arrows need not wait for each new node object to be measured.
const handles = [
  { type: "target" as const, position: Position.Top, x: nodeSize.width / 2 - 4, y: -4, width: 8, height: 8 },
  {
    type: "source" as const,
    position: Position.Bottom,
    x: nodeSize.width / 2 - 4,
    y: nodeSize.height - 4,
    width: 8,
    height: 8,
  },
];
const fit = { maxZoom: 1, padding: 0.08 };

/** Draws steps and what each waits for. They are placed automatically. */
export function FlowGraph({ steps, selected, onSelect, onConnect }: FlowGraphProps) {
  const { t } = useTranslation("flows");
  const colorScheme = useComputedColorScheme();
  const shape = JSON.stringify(
    steps.map(({ key, needs, when, unless, inside }) => ({ key, needs, when, unless, inside })),
  );
  const { boxes, frames, links } = useMemo(() => layOut(JSON.parse(shape)), [shape]);
  const place = ({ x = 0, y = 0, width = 0, height = 0 } = {}) => ({
    position: { x, y },
    width,
    height,
    measured: { width, height },
  });

  const nodes: Node[] = [
    ...frames.map((box, index) => ({ id: `frame${index}`, type: "frame", data: {}, zIndex: -1, ...place(box) })),
    ...steps.map((step, index) => ({
      id: String(index),
      type: "step",
      data: { step, chosen: index === selected },
      handles,
      ...place(boxes[index]),
    })),
  ];
  const edges: Edge[] = links.map(({ from, to, label }) => ({
    id: `${from}-${to}`,
    source: String(from),
    target: String(to),
    label: label && t(`link.${label}`),
    ariaLabel: t("link.label", { from: steps[from]?.key, to: steps[to]?.key }),
    markerEnd: { type: MarkerType.ArrowClosed, color: "var(--mantine-color-gray-5)" },
  }));
  const height = Math.max(...boxes.map((box) => box.y + box.height));

  return (
    <div className={classes.graph} style={{ height: Math.min(Math.max(height + 96, 320), 720) }}>
      <ReactFlow
        key={JSON.stringify(boxes)}
        aria-label={t("graph")}
        nodes={nodes}
        edges={edges}
        nodeTypes={nodeTypes}
        forceColorMode={colorScheme}
        fitView
        fitViewOptions={fit}
        minZoom={0.2}
        nodesDraggable={false}
        nodesFocusable={false}
        edgesFocusable={false}
        elementsSelectable={false}
        nodesConnectable={Boolean(onConnect)}
        zoomOnScroll={false}
        preventScrolling={false}
        deleteKeyCode={null}
        panActivationKeyCode={null}
        onNodeClick={(_, node) => node.type === "step" && onSelect(Number(node.id))}
        onConnect={({ source, target }) => onConnect?.(Number(source), Number(target))}
        ariaLabelConfig={{
          "controls.ariaLabel": t("zoom.controls"),
          "controls.zoomIn.ariaLabel": t("zoom.in"),
          "controls.zoomOut.ariaLabel": t("zoom.out"),
          "controls.fitView.ariaLabel": t("zoom.fit"),
        }}
      >
        <Background />
        <Controls showInteractive={false} fitViewOptions={fit} />
      </ReactFlow>
    </div>
  );
}
