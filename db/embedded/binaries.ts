import { spawnSync } from 'node:child_process'
import { existsSync, readdirSync, realpathSync } from 'node:fs'
import { delimiter, dirname, join } from 'node:path'
import { Failure } from '../../protocol/errors.ts'
import { installCommand } from './install-command.js'

export const oldestMajor = 15

/** The folder of this machine's PostgreSQL programs: of the major that `made` a data folder, else the newest. */
export function findBinaries(made?: { data: string; major: number }): string {
  const found = candidateFolders()
    .map(examine)
    .sort((a, b) => b.major - a.major)
  const match = found.find(({ major }) => (made ? major === made.major : major >= oldestMajor))
  if (match) return match.folder
  const need = made
    ? `PostgreSQL ${made.major}, which made its data folder ${made.data}`
    : `PostgreSQL ${oldestMajor} or later`
  const have = found.length ? `only ${found.map(({ description }) => description).join(' and ')}` : 'none'
  const command = installCommand('postgresql', made?.major)
  // DATABASE_URL is not suggested if there is data, because an empty database in its place would answer 404 for every Plan.
  const otherWay = made
    ? 'In a container, run the image that made the folder. To change the major, run "planhouse backup" with the old ' +
      'one, and "planhouse restore" in a new home with the new one.'
    : 'Or set DATABASE_URL to use a PostgreSQL server that runs elsewhere.'
  throw new Failure(
    'postgres_missing',
    `Planhouse needs ${need}, and this machine has ${have}. Install it${command ? ` with: ${command}` : '.'}\n${otherWay}`,
  )
}

function candidateFolders(): string[] {
  const folders = [
    ...(process.env.PATH ?? '').split(delimiter),
    spawnSync('pg_config', ['--bindir'], { encoding: 'utf8' }).stdout?.trim() ?? '',
    ...versionedFolders('/usr/lib/postgresql', /^\d+$/),
    ...versionedFolders('/usr', /^pgsql-\d+$/),
    ...versionedFolders('/opt/homebrew/opt', /^postgresql(@\d+)?$/),
    ...versionedFolders('/usr/local/opt', /^postgresql(@\d+)?$/),
  ]
  const complete = folders.filter(
    (folder) => folder && ['postgres', 'initdb'].every((p) => existsSync(join(folder, p))),
  )
  return [...new Set(complete.map((folder) => dirname(realpathSync(join(folder, 'postgres')))))]
}

function versionedFolders(parent: string, pattern: RegExp): string[] {
  const names = existsSync(parent) ? readdirSync(parent) : []
  return names.filter((name) => pattern.test(name)).map((name) => join(parent, name, 'bin'))
}

/** A PostgreSQL that does not run is given the major 0. */
function examine(folder: string): { folder: string; major: number; description: string } {
  const { stdout, stderr, error } = spawnSync(join(folder, 'postgres'), ['--version'], { encoding: 'utf8' })
  const major = Number(/\) (\d+)/.exec(stdout ?? '')?.[1] ?? 0)
  const description = major
    ? `${major} in ${folder}`
    : `one in ${folder} that does not run (${error?.message ?? stderr.trim()})`
  return { folder, major, description }
}
