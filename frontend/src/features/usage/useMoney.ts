import { useQuery } from "urql";
import { graphql } from "@/api/graphql";
import { formatMoney } from "@/lib/format";

const CurrencyQuery = graphql(`query Currency { currency }`);

/** The installation's currency, and amounts written in it. */
export function useMoney() {
  const [{ data }] = useQuery({ query: CurrencyQuery });
  const currency = data?.currency ?? "USD";
  return { currency, money: (amount: number) => formatMoney(amount, currency) };
}
