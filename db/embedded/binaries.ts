import { spawnSync } from 'node:child_process'
import { existsSync, readdirSync, realpathSync } from 'node:fs'
import { delimiter, dirname, join } from 'node:path'
import { Failure } from '../../protocol/errors.ts'
import { installCommand } from './install-command.js'

export const oldestMajor = 15

/** The folder of this machine's PostgreSQL programs: of `major` if a data folder fixes it, else the newest. */
export function findBinaries(major?: number): string {
  const found = candidateFolders()
    .map((folder) => ({ folder, major: majorOf(folder) }))
    .sort((a, b) => b.major - a.major)
  const match = found.find((candidate) => (major ? candidate.major === major : candidate.major >= oldestMajor))
  if (match) return match.folder
  const need = major ? `PostgreSQL ${major}, which made its data folder` : `PostgreSQL ${oldestMajor} or later`
  const have = found.length ? `only ${found.map((candidate) => candidate.major).join(' and ')}` : 'none'
  const command = installCommand('postgresql', major)
  throw new Failure(
    'postgres_missing',
    `Planhouse needs ${need}, and this machine has ${have}. Install it${command ? ` with: ${command}` : ''}\n` +
      'Or set DATABASE_URL to use a PostgreSQL server that runs elsewhere.',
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

function majorOf(folder: string): number {
  const { stdout } = spawnSync(join(folder, 'postgres'), ['--version'], { encoding: 'utf8' })
  return Number(/\) (\d+)/.exec(stdout ?? '')?.[1] ?? 0)
}
