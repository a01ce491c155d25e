import { OwnUsage } from '../../client/own-usage.ts'
import { Failure, hasCode } from '../../protocol/errors.ts'
import { hostZone } from '../../protocol/usage/dates.ts'
import type { Store } from '../../server/context.ts'
import { send } from '../client-context.ts'
import { type ConfigFlags, loadConfig } from '../config/load.ts'
import { connectionOfLaptop, findStore, withStore } from '../team/store.ts'

export interface FilterFlags extends ConfigFlags {
  start?: string
  end?: string
  month?: string
  tz?: string
  project?: string[]
  person?: string
  source?: string
  model?: string
  json?: boolean
}

/** The zone is always named: the team's on a server that has one, and otherwise this machine's. */
export function filtersOf(flags: FilterFlags) {
  const { start, end, month, project, person, source, model } = flags
  const tz = flags.tz ?? loadConfig(process.env, flags).values.timeZone ?? hostZone()
  return { start, end, month, tz, project, person, source, model }
}

/** In a server's home usage is the team's, from the database. On a connected laptop it is its person's, from the server. */
export async function withUsage<T>(
  flags: FilterFlags,
  buildFolder: string,
  readers: { ofTeam(store: Store): Promise<T>; own(usage: OwnUsage): Promise<T> },
): Promise<T> {
  const connection = await connectionOfLaptop((await findStore(flags, buildFolder)).place)
  if (connection) return readers.own(new OwnUsage(send, connection))
  return withStore(flags, buildFolder, readers.ofTeam).catch(sayWhereToLook)
}

function sayWhereToLook(error: Error): never {
  if (!hasCode(error, 'not_found') || error.message.includes('no run')) throw error
  throw new Failure(
    'not_found',
    `${error.message} "planhouse projects list" and "planhouse people list" show the names.`,
  )
}
