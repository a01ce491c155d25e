import { createReadStream, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { createInterface } from 'node:readline'
import { parseLink } from '../../../protocol/plans/link.ts'
import { tempFolder } from '../../support/cleanup.ts'
import { time } from '../../support/measure.ts'
import { type BenchServer, type Environment, runCommand, startServer } from '../../support/server.ts'
import { type JournalWriter, type Shape, writeJournals } from './journals.ts'
import { fetchJson, type Owner, signInAsOwner } from './owner.ts'

/** A new server, a signed-in owner, and a connected laptop with journals that it has not sent yet. */
export interface Team extends Owner {
  server: BenchServer
  journals: JournalWriter[]
  bytes: number
  /** The laptop's, and the arguments that send all its journals. */
  env: Environment
  collect: string[]
  yardstick: { name: string; value: number }
  /** Throws unless the report has exactly the journals' tokens. */
  checkTotal(): Promise<void>
  /** Shares a Plan, and returns a function that gets it once. */
  sharePlan(): Promise<() => Promise<unknown>>
}

export async function prepareTeam(shape: Shape, serveFlags?: string[]): Promise<Team> {
  const root = tempFolder()
  const journals = writeJournals(root, shape)
  const server = await startServer({}, serveFlags)
  const owner = await signInAsOwner(server)
  const env = await owner.connectLaptop('Bench')

  return {
    ...owner,
    server,
    journals,
    bytes: journals.reduce((sum, { file }) => sum + statSync(file).size, 0),
    env,
    collect: ['collect', '--once', '--all', '--from', root],
    yardstick: { name: '`readline` and `JSON.parse`', value: await time(() => readAndParse(journals)) },
    checkTotal: () => owner.checkTokens(journals, shape.days),
    async sharePlan() {
      const folder = tempFolder()
      writeFileSync(join(folder, 'plan.md'), '# A Plan\n')
      const shared = await runCommand(['share', 'plan.md', '--server', server.url, '--json'], env, folder)
      const { spaceId, capability } = parseLink(JSON.parse(shared).reviewerUrl)
      const headers = { authorization: `Bearer ${capability}` }
      return () => fetchJson(`${server.url}/api/spaces/${spaceId}`, { headers })
    },
  }
}

async function readAndParse(journals: JournalWriter[]): Promise<void> {
  for (const { file } of journals) {
    for await (const line of createInterface({ input: createReadStream(file) })) JSON.parse(line)
  }
}
