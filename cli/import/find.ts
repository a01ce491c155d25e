import { existsSync, statSync } from 'node:fs'
import { join, resolve } from 'node:path'
import { hasCode } from '../../protocol/errors.ts'
import { configuredRunwieldDatabase, type Environment, isInImage } from '../config/home.ts'

const defaultName = 'runwield-shared-spaces.sqlite'

/** Where RunWield's Plan Server may have kept its database. */
export function findRunwieldDatabases(env: Environment, home: string, volume = '/data'): string[] {
  const configured = configuredRunwieldDatabase(env)?.value
  if (configured) return [resolve(configured)].filter(mayExist)
  // Outside the image, a /data that is closed to this user is most likely another program's.
  return [...new Set([join(home, defaultName), join(volume, defaultName)])].filter(
    isInImage(env) ? mayExist : existsSync,
  )
}

/** A file in a folder that is closed to this user is not a missing file. */
function mayExist(path: string): boolean {
  try {
    return Boolean(statSync(path))
  } catch (error) {
    return !hasCode(error, 'ENOENT', 'ENOTDIR')
  }
}
