import { amountOf, type Fields, fieldsOf, isFields } from './fields.ts'
import type { Header, Total } from './model.ts'

/** Every reply of a model is a request, with or without figures. Other entries count if they have some. */
export function totalsOf(entries: Fields[]): Header['totals'] {
  const usages = entries.flatMap((entry) => {
    const { role, usage } = entry.type === 'message' ? fieldsOf(entry.message) : entry
    return role === 'assistant' || isFields(usage) ? [fieldsOf(usage)] : []
  })
  const total = (pick: (usage: Fields) => unknown): Total => {
    const known = usages.flatMap((usage) => amountOf(pick(usage)) ?? [])
    return { sum: known.length ? known.reduce((a, b) => a + b) : null, missing: usages.length - known.length }
  }
  return {
    requests: usages.length,
    input: total(({ input }) => input),
    output: total(({ output }) => output),
    cacheRead: total(({ cacheRead }) => cacheRead),
    cacheWrite: total(({ cacheWrite }) => cacheWrite),
    cost: total(({ cost }) => fieldsOf(cost).total),
  }
}
