import { readFileSync } from 'node:fs'
import { join } from 'node:path'
import { connect } from '../../../db/connection.ts'
import { superuser } from '../../../db/embedded/cluster.ts'
import { postgresSocket } from '../../../db/embedded/sockets.ts'
import { serve, startCommand } from '../../support/processes.ts'
import { browserOf, call, tokenOf } from '../../usage/team.ts'

/** The built `planhouse serve`, with a signed-in owner and a connected device. Only the faults limit its writes. */
export async function serveTeam(env = {}) {
  const server = await serve({ PLANHOUSE_WRITES_PER_MINUTE: '1000000', ...env })
  const login = await startCommand(['login', '--json'], { env: server.env }).done
  const owner = await browserOf(server, tokenOf(JSON.parse(login.stdout)))
  const invite = async () => tokenOf(await owner.post('/links/invite'))
  const connectDevice = async () => {
    const laptop = { invite: await invite(), personName: 'Ada', deviceName: 'laptop' }
    return (await call(`${server.url}/api/collector/connect`, {}, laptop)).token
  }
  const team = { url: server.url, server, owner, invite, connectDevice, deviceToken: await connectDevice() }
  team.startAgain = async () => {
    team.server = await serve(server.env)
  }
  return team
}

/** Works on a new connection to the private PostgreSQL in `home`, so it fails while that takes none. */
export async function onPrivateDatabase(home, work) {
  const folder = join(home, 'postgres')
  const password = readFileSync(join(folder, 'password'), 'utf8').trim()
  const address = { path: join(folder, postgresSocket), username: superuser, password, database: 'postgres' }
  const sql = connect(address, { max: 1, query_timeout: 0, connection: { application_name: 'faults' } })
  try {
    return await work(sql)
  } finally {
    await sql.end({ timeout: 0 })
  }
}

/** The pids of the private PostgreSQL in `home`. It has just answered, so none is left from an earlier run. */
export function postgresPids(home) {
  return onPrivateDatabase(home, async (sql) => {
    const others = await sql`select pid, application_name from pg_stat_activity where pid <> pg_backend_pid()`
    return {
      postmaster: Number.parseInt(readFileSync(join(home, 'postgres/data/postmaster.pid'), 'utf8'), 10),
      backend: others.find(({ applicationName }) => applicationName === 'planhouse')?.pid,
    }
  })
}
