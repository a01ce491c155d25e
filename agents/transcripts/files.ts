// Knows which transcripts there are and when each has changed, without looking at thousands of them twice a second.
import { type FSWatcher, readdirSync, type Stats, statSync, watch } from 'node:fs'
import { basename, join, sep } from 'node:path'
import { hasCode, messageOf } from '../../protocol/errors.ts'
import type { TranscriptFormat } from './format.ts'

export interface TranscriptFile {
  /** It changes whenever there may be something new to read. */
  stamp: string
  size: number
  changedAt: number
}

// macOS reports no change to a file that its writer keeps open, so the latest files are looked at in each pass.
const polledFiles = 32

export class TranscriptFiles {
  readonly byPath = new Map<string, TranscriptFile>()
  /** Why a folder cannot be listed, by its path. */
  readonly problems = new Map<string, string>()
  readonly #format: TranscriptFormat
  readonly #findRoots: () => string[]
  #foundRoots: string[] = []
  readonly #watchers = new Map<string, { identity: string; watcher: FSWatcher | undefined }>()
  #changed = new Set<string>()
  #polled: string[] = []
  #bySession: Map<string, string> | undefined

  constructor(format: TranscriptFormat, findRoots: () => string[]) {
    this.#format = format
    this.#findRoots = findRoots
  }

  /** Looks at every file. With `isWatched`, it also arranges to hear of changes. */
  listAll({ isWatched = false } = {}): void {
    this.byPath.clear()
    this.problems.clear()
    this.#changed.clear()
    this.#foundRoots = this.#findRoots()
    const visited = new Set<string>()
    for (const root of this.#foundRoots) this.#visit(root, visited, isWatched)
    for (const [path, { identity }] of this.#watchers) if (!visited.has(identity)) this.#unwatch(path)
    if (!isWatched) return
    const latestFirst = [...this.byPath].sort(([, a], [, b]) => b.changedAt - a.changedAt)
    this.#polled = latestFirst.slice(0, polledFiles).map(([path]) => path)
  }

  /** Looks only at what is known or likely to have changed since the last listing. */
  listChanged(): void {
    const missingRoots = this.#foundRoots.filter((root) => !this.#watchers.has(root))
    const paths = new Set([...this.#changed, ...this.#polled, ...missingRoots])
    this.#changed = new Set()
    for (const path of paths) this.#visit(path, new Set(), true)
  }

  /** Finds the transcript of a Session, given its id or any path that the file has had. */
  find(session: string): string | undefined {
    this.#bySession ??= new Map([...this.byPath.keys()].map((path) => [sessionIdOf(path), path]))
    return this.#bySession.get(sessionIdOf(session))
  }

  #visit(path: string, visited: Set<string>, isWatched: boolean, name = basename(path)): void {
    try {
      const stats = statSync(path, { throwIfNoEntry: false })
      if (!stats) this.#drop(path)
      else if (stats.isDirectory()) this.#visitFolder(path, stats, visited, isWatched)
      else if (stats.isFile() && this.#format.isTranscript(name)) {
        const { ino, size, ctimeMs, mtimeMs } = stats
        if (!this.byPath.has(path)) this.#bySession = undefined
        this.byPath.set(path, { stamp: `${ino}:${size}:${ctimeMs}`, size, changedAt: mtimeMs })
      }
    } catch (error) {
      if (!hasCode(error, 'ENOENT', 'ENOTDIR')) this.problems.set(path, `Cannot read ${path}: ${messageOf(error)}.`)
    }
  }

  #visitFolder(path: string, { dev, ino, birthtimeMs }: Stats, visited: Set<string>, isWatched: boolean): void {
    const identity = `${dev}:${ino}:${birthtimeMs}`
    // A link can lead back to a folder above it.
    if (visited.has(identity) || this.#format.skippedFolders?.includes(basename(path))) return
    visited.add(identity)
    // Watching begins before the listing, so that no file can appear between the two.
    if (isWatched && this.#watchers.get(path)?.identity !== identity) this.#watch(path, identity)
    for (const name of readdirSync(path)) this.#visit(path + sep + name, visited, isWatched, name)
  }

  #watch(path: string, identity: string): void {
    this.#unwatch(path)
    let watcher: FSWatcher | undefined
    try {
      watcher = watch(path, { persistent: false }, (_, name) => this.#changed.add(join(path, name ?? '')))
      watcher.on('error', () => this.#unwatch(path))
    } catch {
      // The system has only so many watches. The next full listing finds what changes here.
    }
    this.#watchers.set(path, { identity, watcher })
  }

  #unwatch(path: string): void {
    this.#watchers.get(path)?.watcher?.close()
    this.#watchers.delete(path)
  }

  #drop(path: string): void {
    if (this.byPath.delete(path)) this.#bySession = undefined
    this.#unwatch(path)
  }
}

const uuid = /[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}/i

/** Every agent ends a transcript's name with the id of its Session. */
export function sessionIdOf(path: string): string {
  const name = basename(path)
  return uuid.exec(name)?.[0] ?? name.replace(/^.*_|\.jsonl.*$/g, '')
}
