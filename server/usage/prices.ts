import type { Transaction } from '../../db/connection.ts'
import * as db from '../../db/usage/prices.ts'
import { findOutdatedProjects, lockOutSumming } from '../../db/usage/projects.ts'
import { Refusal } from '../../protocol/errors.ts'
import type { Rates, StatedPrice } from '../../protocol/usage/prices.ts'
import { audit } from '../audit/record.ts'
import type { Store } from '../context.ts'
import { updateSums } from './rebuild.ts'
import { sumsVersion } from './rules/version.ts'

/** Resolves once history is repriced, with the number of Projects that have used the model. */
export function setPrice(store: Store, price: StatedPrice): Promise<number> {
  return reprice(store, price.model, async (tx) => {
    await db.savePrice(tx, price)
    const { model, from, ...rates } = price
    const stated = Object.entries(rates).flatMap(([kind, rate]) => (rate === null ? [] : `${kind} ${rate}`))
    await audit(tx, store, 'price_set', `${model}${from ? ` from ${from}` : ''}: ${stated.join(', ')}`)
  })
}

/** Without `from` it removes all prices that were set for the model. */
export function unsetPrice(store: Store, model: string, from?: string): Promise<number> {
  const label = `${model}${from ? ` from ${from}` : ''}`
  return reprice(store, model, async (tx) => {
    if ((await db.deletePrices(tx, model, from)).length === 0) {
      throw new Refusal('not_found', `No price is set for ${label}. "planhouse prices list" shows those that are.`)
    }
    await audit(tx, store, 'price_unset', label)
  })
}

async function reprice({ sql }: Store, model: string, change: (tx: Transaction) => Promise<void>): Promise<number> {
  const count = await sql.begin('isolation level read committed', async (tx) => {
    await lockOutSumming(tx)
    await change(tx)
    return db.outdateSumsOf(tx, model)
  })
  await updateSums(sql, await findOutdatedProjects(sql, sumsVersion), {})
  return count
}

export interface UsedModel {
  /** As the report names it. */
  model: string
  /** What a request costs today, unless it has a long context or a special tier. It is null if no list has a price. */
  rates: Rates | null
  isSetByOwner: boolean
  unpricedTokens: number
}

export async function listPrices({ sql, now }: Store): Promise<{ set: StatedPrice[]; models: UsedModel[] }> {
  await updateSums(sql, await findOutdatedProjects(sql, sumsVersion), {})
  const [set, used, lists] = await Promise.all([db.listPrices(sql), db.findUsedModels(sql), db.loadPriceLists(sql)])
  const models = used.map(({ model, unpricedTokens }): UsedModel => {
    const [provider, ...name] = model.split('/')
    const request = { v: 2, ts: now().toISOString(), provider, model: name.join('/') } as const
    const tariffs = Object.values(lists).map((list) => list(request, now().getTime()))
    return { model, rates: tariffs.find(Boolean)?.[0] ?? null, isSetByOwner: Boolean(tariffs[0]), unpricedTokens }
  })
  return { set, models }
}
