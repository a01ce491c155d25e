import type { PlanPayload } from '../../protocol/plans/payload.ts'

/** The front matter as text, without what wld keeps there for itself. */
export function factsOf({ metadata }: PlanPayload): [key: string, value: string][] {
  return Object.entries(metadata)
    .filter(([key]) => !/^(planId$|collaboration[A-Z])/.test(key))
    .map(([key, value]): [string, string] => [key, spell(value, 0)])
    .filter(([, value]) => value)
}

const maxDepth = 10

function spell(value: unknown, depth: number): string {
  if (value === null || typeof value !== 'object') return String(value ?? '')
  if (depth > maxDepth) return '…'
  const parts = Object.entries(value).map(
    ([key, item]) => (Array.isArray(value) ? '' : `${key}: `) + spell(item, depth + 1),
  )
  return depth > 0 ? `(${parts.join(', ')})` : parts.join(', ')
}
