import { pipeline } from 'node:stream/promises'
import { hasCode } from '../../protocol/errors.ts'
import type { Transaction } from '../connection.ts'

/** A row of `usage_keys` as COPY reads it: a 64-bit integer, a tab and a UUID in lower case. */
export type UsageKey = `${string}\t${string}`

const uniqueViolation = '23505'
const deadlock = '40P01'

/** Whether another transaction was inserting the same keys. */
export function isLostRace(error: unknown): boolean {
  return hasCode(error, uniqueViolation, deadlock)
}

/** Stores the keys for the whole team, and says of each whether it was new. Of two equal keys, the first is new. */
export async function claimKeys(tx: Transaction, keys: UsageKey[]): Promise<boolean[]> {
  try {
    // Nearly always all are new, and COPY takes half the time of an insert that allows for conflicts.
    await tx.savepoint(async (attempt) =>
      pipeline([keys.join('\n')], await attempt`copy usage_keys from stdin`.writable()),
    )
    return keys.map(() => true)
  } catch (error) {
    if (!isLostRace(error)) throw error
  }
  // The keys are sorted, so that two uploads with some in common cannot deadlock here.
  const claimed = await tx<{ key: UsageKey }[]>`
    insert into usage_keys
    select split_part(key, chr(9), 1)::bigint, split_part(key, chr(9), 2)::uuid from unnest(${keys}::text[]) as key
    order by 1, 2 on conflict do nothing returning scope || chr(9) || id as key`
  const unused = new Set(claimed.map(({ key }) => key))
  return keys.map((key) => unused.delete(key))
}
