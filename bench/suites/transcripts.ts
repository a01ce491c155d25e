import { execFile } from 'node:child_process'
import { mkdirSync } from 'node:fs'
import { join } from 'node:path'
import { setTimeout as sleep } from 'node:timers/promises'
import { promisify } from 'node:util'
import { MadeUpTranscripts } from '../../cli/demo/made-up-transcripts.ts'
import { launch } from '../../cli/launch.ts'
import { dayMs } from '../../protocol/usage/dates.ts'
import { atEnd, cleanUp, tempFolder } from '../support/cleanup.ts'
import { medianTime, repeat, time } from '../support/measure.ts'
import { watchPeak } from '../support/peak.ts'
import type { Row } from '../support/row.ts'
import { bin, runCommand, startServer } from '../support/server.ts'
import { lastDay } from './usage/journals.ts'
import { signInAsOwner } from './usage/owner.ts'

const titles = { claude: 'Claude Code', codex: 'Codex' }
type Source = keyof typeof titles

// Most tool outputs are short, and a few files that were read whole make most of the bytes.
const outputSizes = [40, 120, 300, 600, 1000, 1500, 2500, 4000, 7000, 12_000, 20_000, 40_000]
const days = 30
const checkouts = 12

const ms = (value: number): Row['result'] => ({ value, unit: 'ms' })

export async function run(): Promise<Row[]> {
  const rows: Row[] = []
  for (const part of [() => firstCollection('claude'), () => firstCollection('codex'), manyFiles]) {
    rows.push(...(await part()))
    await cleanUp()
  }
  return rows
}

async function prepareLaptop(source: Source) {
  const owner = await signInAsOwner(await startServer())
  const env = await owner.connectLaptop('Bench')
  const transcripts = new MadeUpTranscripts(env.HOME, { source, seed: 1, outputSizes })
  return {
    env,
    transcripts,
    collect: ['collect', '--all', '--source', source],
    checkTotal: () => owner.checkTokens([transcripts], days),
    work(index: number, requests: number) {
      const checkout = join(env.HOME, `checkout-${index % checkouts}`)
      mkdirSync(join(checkout, '.git'), { recursive: true })
      const at = Date.parse(lastDay) - (index % (days - 1)) * dayMs + ((index * 37) % 600) * 60_000
      return transcripts.work(checkout, at, requests)
    },
  }
}

async function firstCollection(source: Source): Promise<Row[]> {
  const { env, transcripts, collect, checkTotal, work } = await prepareLaptop(source)
  for (let index = 0; transcripts.bytes < 1e9; index++) work(index, 10 + ((index * 53) % 180))
  const cli = await installCcusage()
  const yardstick = {
    name: 'One `ccusage` report',
    value: await medianTime(3, () => ccusage(cli, source, env.HOME, transcripts.tokens)),
  }
  const peak = watchPeak()
  const took = await time(async () => {
    await runCommand([...collect, '--once'], { ...env, ...peak.env })
    await checkTotal()
  })
  const name = `1 GB of ${titles[source]} transcripts`
  return [
    {
      work: `First collection of ${name}, until the report is right`,
      result: ms(took),
      yardstick,
      target: { atMost: 2 },
    },
    {
      work: `Collector's peak memory for ${name}`,
      result: { value: peak.megabytes(), unit: 'MB' },
      target: { atMost: 150 },
    },
    {
      work: `Each later report of ${name}, by HTTP`,
      result: ms(await medianTime(9, checkTotal)),
      yardstick,
      target: { atMost: 1 / 20 },
    },
  ]
}

/** Only this suite needs ccusage and its native binary, so it is no dependency that every clone would download. */
async function installCcusage(): Promise<string> {
  const folder = tempFolder()
  const flags = ['--prefix', folder, '--prefer-offline', '--ignore-scripts', '--no-audit', '--no-fund']
  await promisify(execFile)('npm', ['install', 'ccusage@20.0.24', ...flags])
  return join(folder, 'node_modules/ccusage/src/cli.js')
}

/** It throws unless ccusage finds the same tokens, and so has done the same work. */
async function ccusage(cli: string, source: Source, home: string, tokens: number): Promise<void> {
  const args = [cli, source, 'daily', '--offline', '--json']
  const { stdout } = await promisify(execFile)(process.execPath, args, { cwd: home, env: { HOME: home } })
  const found = JSON.parse(stdout).totals.totalTokens
  if (found !== tokens) throw new Error(`ccusage finds ${found} tokens, and the transcripts have ${tokens}`)
}

async function manyFiles(): Promise<Row[]> {
  const { env, transcripts, collect, checkTotal, work } = await prepareLaptop('claude')
  const runs = Array.from({ length: 5000 }, (_, index) => work(index, 3))
  await runCommand([...collect, '--once'], env)
  const yardstick = { name: '`planhouse --version`', value: await medianTime(9, () => runCommand(['--version'], env)) }
  const nothingNew = await medianTime(9, () => runCommand(['collect', '--once'], env))

  atEnd(launch(bin, ['collect'], { env }).stop)
  const untilReported = async (index: number): Promise<number> => {
    // The oldest runs are resumed, because the collector keeps a closer eye on the latest.
    transcripts.resume(runs[index] as (typeof runs)[number], Date.parse(lastDay), 1)
    return time(async () => {
      for (
        let tries = 0;
        !(await checkTotal().then(
          () => true,
          () => false,
        ));
        tries++
      ) {
        if (tries > 1000) await checkTotal()
        await sleep(20)
      }
    })
  }
  await untilReported(0)
  const delays = await repeat(10, (index) => untilReported(index + 1))
  return [
    {
      work: '`collect --once` with nothing new, 5,000 transcripts',
      result: ms(nothingNew),
      yardstick,
      target: { atMost: 5 },
    },
    {
      work: 'A new request among 5,000 transcripts, until it is in the report, slowest of 10',
      result: ms(Math.max(...delays)),
      target: { atMost: 3000 },
    },
  ]
}
