import { type CSSVariablesResolver, createTheme, type MantineColorsTuple } from "@mantine/core";
import { t } from "i18next";

/** Ten shades of one hue. Shade 7 carries white text and shade 4 reads on the dark theme, both at 4.5:1 or better. */
function shades(hue: number, saturation: number, lightnessOf7: number): MantineColorsTuple {
  const at = (lightness: number) => `hsl(${hue}, ${saturation}%, ${Math.round(lightness)}%)`;
  const l = lightnessOf7;
  return [
    at(97),
    at(93),
    at(86),
    at(80),
    at(46 + l * 0.55),
    at(29 + l * 0.6),
    at(l + 8),
    at(l),
    at(l * 0.84),
    at(l * 0.68),
  ];
}

// Dusk blue and the brass of a bell. Status keeps green, red, orange, yellow and blue to itself.
export const theme = createTheme({
  primaryColor: "dusk",
  primaryShade: 7,
  colors: {
    dusk: shades(243, 56, 53),
    green: shades(150, 62, 29),
    teal: shades(178, 70, 26),
    red: shades(2, 72, 44),
    orange: shades(24, 90, 37),
    yellow: shades(44, 92, 27),
    blue: shades(210, 82, 41),
    gray: [
      "#f7f7fa",
      "#f0f0f5",
      "#e6e6ed",
      "#dcdce5",
      "#c3c3d0",
      "#9c9cae",
      "#68687c",
      "#545467",
      "#383847",
      "#22222e",
    ],
    dark: [
      "#e4e4ee",
      "#bcbccd",
      "#a0a0b5",
      "#74748b",
      "#38384b",
      "#2e2e3f",
      "#252534",
      "#1c1c29",
      "#14141e",
      "#0e0e16",
    ],
  },
  black: "#1b1b2b",
  defaultRadius: "md",
  radius: { md: "7px" },
  cursorType: "pointer",
  respectReducedMotion: true,
  fontFamily:
    '"Inter Variable", "Apple SD Gothic Neo", "Malgun Gothic", "Noto Sans KR", "Noto Sans CJK KR", system-ui, sans-serif',
  headings: {
    fontWeight: "620",
    sizes: {
      h1: { fontSize: "1.375rem", lineHeight: "1.6" },
      h2: { fontSize: "1rem", lineHeight: "1.5" },
      h3: { fontSize: "0.875rem", lineHeight: "1.5" },
      h4: { fontSize: "0.875rem", lineHeight: "1.5" },
    },
  },
  // Plain objects, because `Component.extend` would pull each component into the first script.
  components: {
    Badge: {
      defaultProps: { variant: "light", radius: "sm", tt: "none", fw: 550, lts: 0, fz: "xs", px: 7 },
      styles: { root: { flexShrink: 0, minWidth: "max-content" } },
    },
    Button: { defaultProps: { fw: 550 } },
    Drawer: { defaultProps: { position: "right" } },
    InputWrapper: { defaultProps: { inputWrapperOrder: ["label", "input", "error", "description"] } },
    ModalTitle: { defaultProps: { fw: 620 } },
    CloseButton: {
      defaultProps: {
        get "aria-label"() {
          return t("close");
        },
      },
    },
    Table: { defaultProps: { verticalSpacing: 8, horizontalSpacing: "sm" } },
    Tooltip: {
      defaultProps: {
        events: { hover: true, focus: true, touch: true },
        multiline: true,
        maw: 320,
        fz: "xs",
        openDelay: 150,
      },
    },
  },
});

export const cssVariables: CSSVariablesResolver = ({ colors }) => ({
  variables: {},
  light: {
    "--belfry-canvas": colors.gray[0],
    "--belfry-line": colors.gray[3],
    "--mantine-color-placeholder": "#737386",
    "--mantine-color-error": colors.red[7],
  },
  dark: {
    "--belfry-canvas": colors.dark[8],
    "--belfry-line": colors.dark[4],
    "--mantine-color-placeholder": "#9393a8",
    "--mantine-color-error": colors.red[4],
  },
});
