import { writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { tempFolder } from '../support/cleanup.ts'
import { medianTime } from '../support/measure.ts'
import type { Row } from '../support/row.ts'
import { runCommand, startServer } from '../support/server.ts'
import { madeUpSession } from '../support/session.ts'

export async function run(): Promise<Row[]> {
  const [{ url }, folder] = [await startServer(), tempFolder()]
  const save = (name: string, text: string): string => {
    writeFileSync(join(folder, name), text)
    return join(folder, name)
  }
  // A new home for each run, or a file would count as already shared.
  const timeCommand = (...args: string[]): Promise<number> =>
    medianTime(3, () => runCommand(['session', ...args], { PLANHOUSE_HOME: tempFolder() }))
  const share = (file: string): Promise<number> => timeCommand('share', file, '--server', url, '--yes')
  const write = (file: string): Promise<number> => timeCommand('export', file, join(folder, 'out.html'))
  const [small, large] = [save('small.json', madeUpSession(5e6, 2000)), save('large.json', madeUpSession(50e6, 20_000))]
  return [
    {
      work: 'Share a 50 MB Session of 20,000 entries',
      result: { value: await share(large), unit: 'ms' },
      yardstick: { name: 'A 5 MB one of 2,000', value: await share(small) },
      target: { atMost: 10 },
    },
    { work: 'Export it as HTML', result: { value: await write(large), unit: 'ms' } },
    {
      work: 'Export 10 MB of text made to slow the redaction',
      result: { value: await write(save('slow-10.json', slowSession(10e6))), unit: 'ms' },
      yardstick: { name: '1 MB of it', value: await write(save('slow-1.json', slowSession(1e6))) },
      target: { atMost: 10 },
    },
  ]
}

/** Each message repeats the start of a secret without ever ending it, which makes a careless pattern quadratic. */
function slowSession(bytes: number): string {
  const starts = [
    'token=a(',
    'password:"',
    'password=(',
    'eyJ',
    '://a:',
    '-----BEGIN PRIVATE KEY-----',
    'sk-',
    'Cookie: a=',
    'curl ',
    '/home/',
    'a',
  ]
  const entries = starts.map((start) => ({
    type: 'message',
    message: { role: 'user', content: start.repeat(bytes / starts.length / start.length) },
  }))
  return JSON.stringify({ format: 'runwield.session-export', version: 1, segments: [{ entries }] })
}
