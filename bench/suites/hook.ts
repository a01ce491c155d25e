import { once } from 'node:events'
import { mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { launch } from '../../cli/launch.ts'
import { tempFolder } from '../support/cleanup.ts'
import { median, repeat, time } from '../support/measure.ts'
import { madeUpPlan } from '../support/prose.ts'
import type { Row } from '../support/row.ts'
import { bin, runCommand, startServer } from '../support/server.ts'

export async function run(): Promise<Row[]> {
  const { url } = await startServer()
  const [home, cwd] = [tempFolder(), tempFolder()]
  const env = { HOME: home, PLANHOUSE_HOME: tempFolder() }
  const folder = join(home, '.claude', 'plans')
  mkdirSync(folder, { recursive: true })
  await runCommand(['hook', 'on'], env, cwd)

  async function timeHook(planFilePath: string, plan: string): Promise<number> {
    writeFileSync(planFilePath, plan)
    const event = { session_id: 'bench', cwd, hook_event_name: 'PreToolUse', tool_name: 'ExitPlanMode' }
    const start = performance.now()
    const { child, output, done } = launch(bin, ['hook', '--server', url], { env, cwd })
    child.stdin.end(JSON.stringify({ ...event, tool_input: { plan, planFilePath } }))
    await Promise.race([once(child.stdout, 'data'), done])
    const ms = performance.now() - start
    if (!(await done).stdout.includes('role=reviewer')) throw new Error(`The hook printed no link. ${output.stderr}`)
    return ms
  }

  const plan = madeUpPlan(20_000)
  const runs = await repeat(9, async (run) => ({
    version: await time(() => runCommand(['--version'], env)),
    first: await timeHook(join(folder, `${run}.md`), plan),
    next: await timeHook(join(folder, `${run}.md`), `${plan}\nOne more sentence.\n`),
  }))
  const medianOf = (key: keyof (typeof runs)[number]): number => median(runs.map((run) => run[key]))
  const yardstick = { name: '`planhouse --version`', value: medianOf('version') }
  const work = 'The plan hook, from start to a printed link'
  return [
    {
      work: `${work}: a 20 kB Plan`,
      result: { value: medianOf('first'), unit: 'ms' },
      yardstick,
      target: { atMost: 3 },
    },
    { work: `${work}: its next revision`, result: { value: medianOf('next'), unit: 'ms' }, yardstick },
  ]
}
