import { fileURLToPath } from 'node:url'
import { pino } from 'pino'
import { loadConfig } from '../../../cli/config/load.ts'
import { openDatabase } from '../../../db/open.ts'
import { outbox } from '../../../exporters/outbox/outbox.ts'
import { startServer } from '../../../server/start.ts'
import { atEnd, tempFolder } from '../../support/cleanup.ts'
import { createDatabase } from '../../support/database.ts'
import { freePort } from '../../support/processes.ts'
import { secret } from './requests.ts'

const built = (folder) => fileURLToPath(new URL(`../../../dist/${folder}`, import.meta.url))

export const day = 86_400_000

/** A server inside the test's process, on real HTTP and PostgreSQL, whose clock moves only when the test moves it. */
export async function clockedServer(variables = {}) {
  const [home, port, databaseUrl] = [tempFolder(), await freePort(), await createDatabase()]
  const log = pino({ level: 'silent' })
  const place = { url: databaseUrl, home, migrationsFolder: built('migrations') }
  let time = Date.parse('2031-03-01T12:00:00Z')
  const start = (env) => {
    const { values } = loadConfig({ PLANHOUSE_HOME: home, PLANHOUSE_PORT: String(port), ...env })
    return startServer({
      ...values,
      policy: values,
      outbox,
      version: '0.0.0',
      log,
      webFolder: built('web'),
      configSchema: {},
      localInvite: secret(),
      now: () => new Date(time),
      openDatabase: () => openDatabase({ ...place, log, signal: new AbortController().signal }),
    })
  }
  let running = await start(variables)
  atEnd(() => running.stop())
  return {
    url: `http://127.0.0.1:${port}`,
    databaseUrl,
    routes: running.routes,
    /** The time so many milliseconds from now, as the API writes it. */
    in: (ms) => new Date(time + ms).toISOString(),
    pass(ms) {
      time += ms
    },
    runChores: () => running.runChores(),
    async restart(env = variables) {
      await running.stop()
      running = await start(env)
    },
  }
}
