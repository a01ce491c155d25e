import { pipeline } from 'node:stream/promises'
import { hasCode } from '../../protocol/errors.ts'
import type { Transaction } from '../connection.ts'

const uniqueViolation = '23505'
const deadlock = '40P01'

/** Takes the keys, each 32 hex digits, for the whole team. Returns those that somebody had taken before. */
export async function claimKeys(tx: Transaction, keys: string[]): Promise<Set<string>> {
  if (keys.length === 0) return new Set()
  try {
    // Nearly always all are new, and COPY takes half the time of an insert that allows for conflicts.
    await tx.savepoint(async (attempt) =>
      pipeline([`${keys.join('\n')}\n`], await attempt`copy usage_keys from stdin`.writable()),
    )
    return new Set()
  } catch (error) {
    if (!hasCode(error, uniqueViolation, deadlock)) throw error
  }
  // In order, so that two uploads with keys in common cannot deadlock here.
  const claimed = await tx<{ key: string }[]>`
    insert into usage_keys select unnest(${keys}::uuid[]) order by 1
    on conflict do nothing returning encode(uuid_send(key), 'hex') as key`
  const taken = new Set(keys)
  for (const { key } of claimed) taken.delete(key)
  return taken
}
