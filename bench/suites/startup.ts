import { execFileSync } from 'node:child_process'
import { setTimeout as sleep } from 'node:timers/promises'
import { median, repeat, time } from '../support/measure.ts'
import type { Row } from '../support/row.ts'
import { bin, residentMegabytes, startServer } from '../support/server.ts'

export async function run(): Promise<Row[]> {
  return [await help(), ...(await server())]
}

async function help(): Promise<Row> {
  const node = (...args: string[]): Promise<number> => time(() => execFileSync(process.execPath, args))
  const runs = await repeat(15, async () => ({ bare: await node('-e', '0'), help: await node(bin, '--help') }))
  return {
    work: '`planhouse --help`',
    result: { value: median(runs.map((times) => times.help)), unit: 'ms' },
    yardstick: { name: 'Twice `node -e 0`, plus 50 ms', value: 2 * median(runs.map((times) => times.bare)) + 50 },
    target: { atMost: 1 },
  }
}

async function server(): Promise<Row[]> {
  const start = performance.now()
  let running = await startServer()
  const firstStart = performance.now() - start
  const restarts = await repeat(5, async () => {
    await running.stop()
    return time(async () => {
      running = await startServer(running.env)
      if (!(await fetch(`${running.url}/readyz`)).ok) throw new Error('The server is not ready')
    })
  })
  await sleep(2000)
  return [
    { work: 'First start, with a new database', result: { value: firstStart, unit: 'ms' } },
    { work: 'Restart, until ready', result: { value: median(restarts), unit: 'ms' }, target: { atMost: 2000 } },
    {
      work: 'Idle server, resident, without PostgreSQL',
      result: { value: await residentMegabytes(running.pid), unit: 'MB' },
      target: { atMost: 120 },
    },
  ]
}
