import { setTimeout as sleep } from 'node:timers/promises'
import { percentile, repeat, time } from '../../support/measure.ts'
import type { Row } from '../../support/row.ts'
import type { Team } from './team.ts'

/** Runs `work` while a reviewer keeps asking for a Plan, and `sample` is called between the requests. */
export async function getPlanDuring(
  what: string,
  team: Team,
  work: () => Promise<unknown>,
  sample = async () => {},
): Promise<Row> {
  const getPlan = await team.sharePlan()
  const waits: number[] = []
  let isWorking = true
  const working = work().finally(() => {
    isWorking = false
  })
  const asking = async (): Promise<void> => {
    while (isWorking) {
      waits.push(...(await repeat(5, () => sleep(10).then(() => time(getPlan)))))
      await sample()
    }
  }
  await Promise.all([working, asking()])
  return {
    work: `Get a Plan during ${what}, 99th percentile`,
    result: { value: percentile(waits, 99), unit: 'ms' },
    target: { atMost: 100 },
  }
}
