// Which files of a working folder are hidden, or ignored by git.
import { execFile } from 'node:child_process'
import { existsSync } from 'node:fs'
import { readFile } from 'node:fs/promises'
import { homedir } from 'node:os'
import { dirname, isAbsolute, join, relative, resolve, sep } from 'node:path'
import { promisify } from 'node:util'
import ignore, { type Ignore } from 'ignore'
import { Failure, messageOf } from '../../protocol/errors.ts'

/** The top folder of the repository that holds this one. */
export function repositoryOf(folder: string): string | undefined {
  if (existsSync(join(folder, '.git'))) return folder
  return dirname(folder) === folder ? undefined : repositoryOf(dirname(folder))
}

/** The paths, from this folder, of the files that git tracks in it. Outside a repository there are none. */
export async function trackedFiles(folder: string): Promise<string[]> {
  if (!repositoryOf(folder)) return []
  const listing = await git(folder, 'ls-files', '-z').catch((error) => {
    throw new Failure('unreadable_file', `git cannot list the files in ${folder}: ${messageOf(error)}`)
  })
  return listing.split('\0')
}

async function git(cwd: string, ...args: string[]): Promise<string> {
  return (await promisify(execFile)('git', args, { cwd, maxBuffer: Number.POSITIVE_INFINITY })).stdout
}

/** The way from a folder to a path, with "/" between its parts. */
export function pathFrom(folder: string, path: string): string {
  return relative(folder, path).replaceAll(sep, '/')
}

export function liesIn(folder: string, path: string): boolean {
  const way = pathFrom(folder, path)
  return !isAbsolute(way) && !/^\.\.(\/|$)/.test(way)
}

/**
 * Judges real paths from a folder that the user chose. That folder may itself be hidden or ignored, as a folder of
 * drafts often is, and this does not count against what it holds.
 */
export class Exclusions {
  readonly #chosen: string
  readonly #top: string
  readonly #rules = new Map<string, Promise<Ignore>>()

  constructor(chosen: string) {
    this.#chosen = chosen
    this.#top = repositoryOf(chosen) ?? chosen
  }

  async of(path: string, isFolder = false): Promise<'hidden' | 'ignored' | undefined> {
    if (liesIn(path, this.#chosen)) return undefined
    if (/(^|\/)\.(?!\.(\/|$))/.test(pathFrom(this.#chosen, path))) return 'hidden'
    if (await this.of(dirname(path), true)) return 'ignored'
    // The nearest .gitignore that has a word on the path decides.
    for (let folder = dirname(path); liesIn(this.#top, folder); folder = dirname(folder)) {
      const rules = await this.#rulesOf(folder)
      const parent = pathFrom(folder, dirname(path))
      const judged = parent && rules.ignores(`${parent}/`) ? withFoldersAllowed(rules, parent) : rules
      const { ignored, unignored } = judged.test(pathFrom(folder, path) + (isFolder ? '/' : ''))
      if (ignored || unignored) return ignored ? 'ignored' : undefined
      if (folder === this.#top) break
    }
    return undefined
  }

  #rulesOf(folder: string): Promise<Ignore> {
    const rules = this.#rules.get(folder) ?? readRules(folder, folder === this.#top)
    this.#rules.set(folder, rules)
    return rules
  }
}

/** The library ignores all that lies in an ignored folder, so the folders on the way to a path are let in again. */
function withFoldersAllowed(rules: Ignore, way: string): Ignore {
  const parts = way.replace(/[\\*?[\]]/g, '\\$&').split('/')
  return ignore()
    .add(rules)
    .add(parts.map((_, index) => `!/${parts.slice(0, index + 1).join('/')}/`))
}

async function readRules(folder: string, isTop: boolean): Promise<Ignore> {
  const files = isTop && existsSync(join(folder, '.git')) ? await excludeFilesOf(folder) : []
  const texts = [...files, join(folder, '.gitignore')].map((file) => readFile(file, 'utf8').catch(() => ''))
  const lines = (await Promise.all(texts)).map((text) => text.replace(/^\ufeff/, ''))
  return ignore().add([isTop ? 'node_modules/' : '', ...lines].join('\n'))
}

/** The user's own list of ignored files, and the repository's. Where git cannot say, they are where it would put them. */
function excludeFilesOf(top: string): Promise<string[]> {
  const ask = (usual: string, ...args: string[]): Promise<string> =>
    git(top, ...args).then(
      (path) => resolve(top, path.trim()),
      () => usual,
    )
  return Promise.all([
    ask(join(homedir(), '.config/git/ignore'), 'config', '--path', 'core.excludesFile'),
    ask(join(top, '.git/info/exclude'), 'rev-parse', '--git-path', 'info/exclude'),
  ])
}
