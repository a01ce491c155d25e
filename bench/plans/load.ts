import { execFile, spawn } from 'node:child_process'
import { once } from 'node:events'
import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { fileURLToPath } from 'node:url'
import { promisify } from 'node:util'
import { atEnd, tempFolder } from '../support/cleanup.ts'
import { median, repeat } from '../support/measure.ts'
import type { Row } from '../support/row.ts'
import { freePort } from '../support/server.ts'
import { type Call, send } from './spaces.ts'

const beside = (name: string): string => fileURLToPath(new URL(name, import.meta.url))

/** The rate at which the server answers `calls`, in turns with a bare server that sends as many bytes. */
export async function rateBesideFloor(url: string, calls: Call[]): Promise<Pick<Row, 'result' | 'yardstick'>> {
  const file = join(tempFolder(), 'requests.tsv')
  const lines = calls.map(({ path, capability, body }) => `${path}\t${capability}\t${JSON.stringify(body) ?? ''}\n`)
  writeFileSync(file, lines.join(''))
  const floorUrl = await startFloor((await send(url, calls[0] as Call)).byteLength)
  const round = async (seconds: number): Promise<{ floor: number; ours: number }> => ({
    floor: await wrk(floorUrl, file, seconds),
    ours: await wrk(url, file, seconds),
  })
  // Both get a second for the compiler.
  await round(1)
  const rounds = await repeat(3, () => round(2))
  return {
    result: { value: median(rounds.map(({ ours }) => ours)), unit: '/s' },
    yardstick: { name: 'Bare node:http', value: median(rounds.map(({ floor }) => floor)) },
  }
}

export async function startFloor(bytes: number): Promise<string> {
  const port = await freePort()
  const child = spawn(process.execPath, [beside('floor.js'), String(port), String(bytes)])
  atEnd(() => child.kill())
  await once(child.stdout, 'data')
  return `http://127.0.0.1:${port}`
}

async function wrk(url: string, requestsFile: string, seconds: number): Promise<number> {
  const options = ['-t1', '-c32', `-d${seconds}s`, '-s', beside('requests.lua')]
  const { stdout } = await promisify(execFile)('wrk', [...options, url, '--', requestsFile])
  const [, answered, microseconds, failed] = /totals (\d+) (\d+) (\d+)/.exec(stdout) ?? []
  if (failed !== '0') throw new Error(`Requests failed under load:\n${stdout}`)
  return (Number(answered) / Number(microseconds)) * 1e6
}
