import { join } from 'node:path'
import { type Connection, readConnection } from '../../client/connection.ts'
import { hasPrivateDatabase } from '../../db/embedded/folder.ts'
import { type DatabasePlace, withDatabase, withDatabaseAsItIs } from '../../db/open.ts'
import { holdsUsage } from '../../db/usage/projects.ts'
import { outbox } from '../../exporters/outbox/outbox.ts'
import { Failure } from '../../protocol/errors.ts'
import type { ExportStore } from '../../server/context.ts'
import type { NoticeStore } from '../../server/notices/calendar.ts'
import { type Config, type ConfigFlags, loadConfig } from '../config/load.ts'
import { publicUrlOf, readServing } from '../serve/local-server.ts'
import { printNote } from '../terminal.ts'

export interface ServerStore extends ExportStore, NoticeStore {
  publicUrl: string
  config: Config
  buildFolder: string
}

/** Opens the database of the server on this home, whether or not it is running. */
export async function withStore<T>(
  flags: ConfigFlags,
  buildFolder: string,
  work: (store: ServerStore) => Promise<T>,
): Promise<T> {
  const { place, ...found } = await findStore(flags, buildFolder)
  await refuseConnectedLaptop(place)
  return withDatabase(
    place,
    (sql) => work({ ...found, sql, now: () => new Date(), outbox, buildFolder, policy: () => found.config.values }),
    printNote,
  )
}

type Home = Pick<DatabasePlace, 'url' | 'home'>

async function connectionUnlessServing(home: string): Promise<Connection | undefined> {
  const connection = await readConnection(home)
  return connection && !(await readServing(home)) ? connection : undefined
}

/**
 * Returns undefined in a server's home, even if that is connected too. A database alone does not make a home a server's:
 * 0.1.0 left empty ones on laptops, and a developer's DATABASE_URL may be that of another program.
 */
export async function connectionOfLaptop(place: DatabasePlace): Promise<Connection | undefined> {
  const connection = await connectionUnlessServing(place.home)
  if (!connection || !(place.url || hasPrivateDatabase(place.home))) return connection
  const isServer = await withDatabaseAsItIs({ ...place, signal: new AbortController().signal }, holdsUsage)
  return isServer ? undefined : connection
}

/** A server's command on a laptop would otherwise make an empty database, and answer as if the team had no data. */
export async function refuseConnectedLaptop(place: Home): Promise<void> {
  const connection = place.url ? undefined : await connectionUnlessServing(place.home)
  if (!connection) return
  const advice = `This laptop is connected to ${connection.server}. For the team's data, run this command on that server`
  if (!hasPrivateDatabase(place.home)) throw new Failure('other_database', `${advice}, or open its console.`)
  printNote(`${advice}. What follows is from the database in ${place.home}.`)
}

export async function findStore(
  flags: ConfigFlags,
  buildFolder: string,
): Promise<{ place: DatabasePlace; config: Config; publicUrl: string }> {
  const config = loadConfig(process.env, flags)
  const { home, values } = config
  const serving = await readServing(home.value)
  if (serving?.hasDatabaseUrl && !values.databaseUrl) {
    throw new Failure(
      'other_database',
      `The server on ${home.value} was started with DATABASE_URL, and this command has none. Give it the same.`,
    )
  }
  const place = { url: values.databaseUrl, home: home.value, migrationsFolder: join(buildFolder, 'migrations') }
  return { place, config, publicUrl: publicUrlOf(config, serving) }
}
