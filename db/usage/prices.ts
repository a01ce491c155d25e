import { and, eq, sql as raw } from 'drizzle-orm'
import {
  hasTokens,
  listOf,
  type PricedRow,
  type PriceList,
  type Pricing,
  pricingBy,
  recordedCost,
  type StatedPrice,
} from '../../protocol/usage/prices.ts'
import type { Queryable, Transaction } from '../connection.ts'
import { orm } from '../orm.ts'
import { prices } from '../schema/prices.ts'
import { lockProjects } from './locks.ts'
import { isModel } from './selection.ts'

export function listPrices(sql: Queryable): Promise<StatedPrice[]> {
  return orm(sql).select().from(prices).orderBy(prices.model, raw`${prices.from} nulls first`)
}

/** The lists in the order in which they are asked. */
export async function loadPriceLists(sql: Queryable): Promise<Record<'owner' | 'published', PriceList>> {
  const [own, published] = await Promise.all([listPrices(sql), import('../../protocol/usage/published-prices.ts')])
  return { owner: listOf(own), published: published.publishedPrices }
}

/** Returns the function that prices these rows. The lists are loaded only if one of the rows needs them. */
export async function loadPricing(sql: Queryable, rows: PricedRow[]): Promise<Pricing> {
  const needsLists = rows.some((row) => hasTokens(row) && !recordedCost(row))
  return pricingBy(needsLists ? Object.values(await loadPriceLists(sql)) : [])
}

export async function savePrice(tx: Transaction, price: StatedPrice): Promise<void> {
  await orm(tx)
    .insert(prices)
    .values(price)
    .onConflictDoUpdate({ target: [prices.model, prices.from], set: price })
}

/** Without `from` it deletes all of the model's prices. */
export function deletePrices(tx: Transaction, model: string, from: string | undefined): Promise<StatedPrice[]> {
  return orm(tx)
    .delete(prices)
    .where(and(eq(prices.model, model), from ? eq(prices.from, from) : undefined))
    .returning()
}

/** Marks the sums of every Project that has used the model as outdated, and says how many Projects those are. */
export async function outdateSumsOf(tx: Transaction, model: string): Promise<number> {
  const users = await tx<{ id: string }[]>`
    select id from projects where generation in (select generation from usage_sums where ${isModel(tx, model)})`
  const ids = users.map(({ id }) => id)
  await lockProjects(tx, ids)
  await tx`update projects set sums_version = null where id = any(${ids}::uuid[])`
  return ids.length
}

/** Every model that has been used, as `provider/model`. */
export function findUsedModels(sql: Queryable): Promise<{ model: string; unpricedTokens: number }[]> {
  return sql`
    select model, sum(unpriced_tokens) as unpriced_tokens from usage_sums join projects using (generation)
    where tokens + unfinished_tokens > 0 group by model order by model`
}
