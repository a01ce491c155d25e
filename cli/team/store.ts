import { join } from 'node:path'
import { type DatabasePlace, silent, withDatabase } from '../../db/open.ts'
import { Failure } from '../../protocol/errors.ts'
import type { Store } from '../../server/context.ts'
import { type Config, type ConfigFlags, loadConfig } from '../config/load.ts'
import { readServing } from '../serve/local-server.ts'
import { printNote } from '../terminal.ts'

export interface ServerStore extends Store {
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
  const tellOfBackup = (fields: object, message: string): void => void ('file' in fields && printNote(message))
  const log = { ...silent, info: tellOfBackup }
  return withDatabase(place, (sql) => work({ ...found, sql, now: () => new Date(), buildFolder }), log)
}

export async function findStore(
  flags: ConfigFlags,
  buildFolder: string,
): Promise<{ place: DatabasePlace; config: Config; publicUrl: string }> {
  const config = loadConfig(process.env, flags)
  const { home, values, sources } = config
  const serving = await readServing(home.value)
  if (serving?.hasDatabaseUrl && !values.databaseUrl) {
    throw new Failure(
      'other_database',
      `The server on ${home.value} was started with DATABASE_URL, and this command has none. Give it the same.`,
    )
  }
  // `serve` may have had flags that this command has not.
  const publicUrl = serving && sources.publicUrl === 'default' ? serving.url : values.publicUrl
  const place = { url: values.databaseUrl, home: home.value, migrationsFolder: join(buildFolder, 'migrations') }
  return { place, config, publicUrl }
}
