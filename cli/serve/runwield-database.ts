import { existsSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { Failure } from '../../protocol/errors.ts'
import { configuredRunwieldDatabase, type Environment } from '../config/home.ts'

const defaultName = 'runwield-shared-spaces.sqlite'

/** Serving without those Plans would answer 404 for each, and wld wipes its secrets on a 404. */
export function refuseUnimportedDatabase(env: Environment, home: string): void {
  const configured = configuredRunwieldDatabase(env)?.value
  const found = (configured ? [resolve(configured)] : [join('/data', defaultName), join(home, defaultName)]).find(
    existsSync,
  )
  if (!found) return
  throw new Failure(
    'runwield_database',
    `${found} is the database of RunWield's Plan Server, and its Plans have not been imported. ` +
      'Planhouse would answer 404 for each of them, on which wld wipes its local secrets, so it will not start.\n' +
      'This version cannot import that file. Keep the old server for those Plans and give Planhouse another ' +
      'volume and URL, or move the file away if they are no longer needed.',
  )
}
