import { appendFileSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { listing } from '../plans/listing.ts'
import { tempFolder } from '../support/cleanup.ts'
import { medianTime } from '../support/measure.ts'
import { madeUpPlan } from '../support/prose.ts'
import type { Row } from '../support/row.ts'
import { runCommand, startServer } from '../support/server.ts'

const runs = 5

export async function run(): Promise<Row[]> {
  const { url } = await startServer()
  const env = { HOME: tempFolder(), PLANHOUSE_HOME: tempFolder() }
  const yardstick = { name: '`planhouse --version`', value: await medianTime(runs, () => runCommand(['--version'])) }
  const rows: Row[] = []
  for (const [size, length] of [
    ['20 kB', 20_000],
    ['2 MB', 2_000_000],
  ] as const) {
    const folder = tempFolder()
    const files = Array.from({ length: runs }, (_, run) => join(folder, `plan-${run}.md`))
    const measure = async (command: string, ...flags: string[]): Promise<void> => {
      const value = await medianTime(runs, (run) => runCommand([command, files[run] ?? '', ...flags], env, folder))
      rows.push({ work: `\`planhouse ${command}\`, a ${size} Plan`, result: { value, unit: 'ms' }, yardstick })
    }
    for (const file of files) writeFileSync(file, madeUpPlan(length))
    await measure('share', '--server', url)
    for (const file of files) appendFileSync(file, '\nOne more sentence.\n')
    await measure('push')
    await measure('pull')
    await measure('unshare', '--yes')
  }
  return [...rows, ...(await listing(url, yardstick))]
}
