import type { PlanPayload } from '../../protocol/plans/payload.ts'

/** The front matter as text, without what wld keeps there for itself. */
export function factsOf({ metadata, preface }: PlanPayload): [key: string, value: string][] {
  // An agent reads the comments of the YAML too.
  const values = spell(metadata, 0)
  const comments = preface
    ?.match(/(?<!\S)#.*[^\s'"\]]/g)
    ?.filter((text) => !values.includes(text))
    .join(' ')
  return [...Object.entries(metadata), ['YAML comments', comments] as const]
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
