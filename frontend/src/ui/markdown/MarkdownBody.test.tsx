import { MantineProvider } from "@mantine/core";
import { renderToStaticMarkup } from "react-dom/server";
import { expect, test } from "vitest";
import MarkdownBody from "./MarkdownBody";

const html = (text: string) =>
  renderToStaticMarkup(
    <MantineProvider withCssVariables={false} withGlobalClasses={false}>
      <MarkdownBody text={text} />
    </MantineProvider>,
  );
const seen = (text: string) =>
  html(text)
    .replace(/<\/(p|td|th)>|<br\/>/g, " ")
    .replace(/<[^>]+>/g, "")
    .replace(/\s+/g, " ")
    .trim();

test.each([
  ["3. März: Miete\n10. März: Steuer\n28. März: Löhne", "3. März: Miete 10. März: Steuer 28. März: Löhne"],
  ["2027. 3. 14. 마감", "2027. 3. 14. 마감"],
  ["3*4*5 = 60, 1~3 and 5~7", "3*4*5 = 60, 1~3 and 5~7"],
  ["[1]: 42", "[1]: 42"],
  ["\x1b[31mred\x1b[0m", "red"],
  ["|a|b|\n|-|-|\n|`ps | wc`|FAILED|\n|1|2|3|\n|x<br>y|z|", "a b ps | wc FAILED 1 2|3 x y z"],
])("%j is read as it is written", (source, want) => expect(seen(source)).toBe(want));

test("a list that counts stays a list, and bold may end before a particle", () => {
  expect(html("1. a\n2. b")).toContain("<ol>");
  expect(html("매출은 **12.5%**가 늘었고")).toContain("<strong>12.5%</strong>가");
});

test("a piece's lead tells it from an equal number that is no piece", () => {
  const pieces = [
    { text: "30", lead: "" },
    { text: "30", lead: "2. The **North** sold " },
  ];
  const marked = renderToStaticMarkup(
    <MantineProvider withCssVariables={false} withGlobalClasses={false}>
      <MarkdownBody
        text={"1. In 30 days, the South sold 30.\n2. The **North** sold 30."}
        marks={{ pieces, render: (index, text) => (index === 1 ? <u>{text}</u> : text) }}
      />
    </MantineProvider>,
  );
  expect(marked).toContain("In 30 days, the South sold 30.");
  expect(marked).toContain("</strong> sold <u>30</u>.");
});
