import {
  type Icon,
  IconArrowsSplit,
  IconChartBar,
  IconDatabase,
  IconRepeat,
  IconRobot,
  IconSparkles,
  IconTerminal2,
  IconUserCheck,
  IconWorld,
} from "@tabler/icons-react";
import type { Kind } from "./values";

/** The kinds of step, in the order of the menu. */
export const kindIcons: Record<Kind, Icon> = {
  sql: IconDatabase,
  chart: IconChartBar,
  model: IconSparkles,
  agent: IconRobot,
  http: IconWorld,
  script: IconTerminal2,
  condition: IconArrowsSplit,
  forEach: IconRepeat,
  approval: IconUserCheck,
};

export const kinds = Object.keys(kindIcons) as Kind[];
