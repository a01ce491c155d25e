import { rmSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import pLimit from 'p-limit'
import { addComment } from '../../client/plans/respond.ts'
import { sharePlan } from '../../client/plans/share.ts'
import { openBinding } from '../../client/target.ts'
import { sendDirectly } from '../../client/transport.ts'
import { tempFolder } from '../support/cleanup.ts'
import { medianTime } from '../support/measure.ts'
import { madeUpPlan } from '../support/prose.ts'
import type { Row } from '../support/row.ts'
import { runCommand } from '../support/server.ts'

const [planCount, commentsEach, runs] = [500, 4, 5]

/** Times `list` on a laptop that has shared many Plans: with nothing cached, and with nothing new. */
export async function listing(server: string, yardstick: Row['yardstick']): Promise<Row[]> {
  const [home, cwd] = [tempFolder(), tempFolder()]
  const [localServer, defaultServer] = [async () => undefined, async () => server]
  const context = { home, cwd, wldHome: join(home, '.wld'), send: sendDirectly, localServer, defaultServer }
  const allow = async (): Promise<void> => {}
  await pLimit(8).map(Array(planCount).keys(), async (index) => {
    const file = join(cwd, `plan-${index}.md`)
    writeFileSync(file, madeUpPlan(20_000))
    const { binding } = await sharePlan(context, file, { server, beforeUpload: allow, confirmServer: allow })
    const target = await openBinding(context, binding)
    for (let count = 0; count < commentsEach; count++) {
      await addComment(context, target, { name: 'Ada', isAgent: false }, 'Will this outlast an outage?')
    }
  })
  const list = (): Promise<unknown> => runCommand(['list'], { HOME: home, PLANHOUSE_HOME: home }, cwd)
  const first = await medianTime(runs, () => {
    rmSync(join(home, 'list-cache.json'), { force: true })
    return list()
  })
  const work = `\`planhouse list\`, ${planCount} Plans of 20 kB`
  return [
    { work: `${work}, the first time`, result: { value: first, unit: 'ms' }, yardstick },
    { work: `${work}, with nothing new`, result: { value: await medianTime(runs, list), unit: 'ms' }, yardstick },
  ]
}
