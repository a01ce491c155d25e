import { setTimeout as sleep } from 'node:timers/promises'
import { askForTest, deleteTest, findTest, hasSidecar } from '../../db/exporters/sidecar.ts'
import type { TestResult } from '../../protocol/exporters/console.ts'
import type { Store } from '../context.ts'
import { noSuchDestination } from './status.ts'

const pollMs = 100
const takenWithinMs = 5000
const answeredWithinMs = 55_000

/** The test runs in a sidecar, because only a sidecar has the credentials and the network that deliveries use. */
export async function testConnection({ sql, now }: Store, destinationId: string): Promise<TestResult> {
  const failed = (code: string): TestResult => ({ ok: false, code, checked: false })
  if (!(await hasSidecar(sql, now()))) return failed('no_sidecar')
  const id = await askForTest(sql, destinationId)
  try {
    for (let waitedMs = 0; waitedMs < answeredWithinMs; waitedMs += pollMs) {
      await sleep(pollMs)
      const test = await findTest(sql, id)
      if (!test) throw noSuchDestination()
      if (test.result) return test.result
      if (!test.isTaken && waitedMs >= takenWithinMs) return failed('no_sidecar')
    }
    return failed('deadline')
  } finally {
    await deleteTest(sql, id)
  }
}
