import { TextInput } from "@mantine/core";
import { IconSearch } from "@tabler/icons-react";
import { useDeferredValue, useMemo, useState } from "react";
import { find } from "./catalog";

const pageSize = 25;

/** Shows the first of what may be thousands of tables or columns, with a field that finds the others. */
export function useSearch<Thing extends { name: string }>(things: Thing[], label: string) {
  const [search, setSearch] = useState("");
  const [count, setCount] = useState(pageSize);
  const settled = useDeferredValue(search);
  const found = useMemo(() => find(things, settled), [things, settled]);

  const field = (things.length > pageSize / 2 || search !== "") && (
    <TextInput
      aria-label={label}
      placeholder={label}
      leftSection={<IconSearch size={16} aria-hidden />}
      value={search}
      onChange={(event) => {
        setSearch(event.currentTarget.value);
        setCount(pageSize);
      }}
      // Enter would send the form that the field stands in.
      onKeyDown={(event) => event.key === "Enter" && event.preventDefault()}
    />
  );
  const showMore = found.length > count ? () => setCount(count + pageSize) : undefined;
  return { field, shown: found.slice(0, count), showMore };
}
