import { join } from 'node:path'
import type * as v from 'valibot'
import { readState, removeState, writeState } from '../client/state-file.ts'
import { digest } from '../protocol/hashes.ts'

/** Some JSON files in one folder. Choices and cursors never share one, so a running collector overwrites no choice. */
export interface StateFolder {
  read<T>(name: string, schema: v.GenericSchema<unknown, T>): Promise<T | undefined>
  /** Removes the file if the value is undefined. */
  write(name: string, value: object | undefined): Promise<void>
}

export function folderOnDisk(path: string): StateFolder {
  return {
    read: (name, schema) => readState(join(path, name), schema),
    write: (name, value) => (value ? writeState(join(path, name), value) : removeState(join(path, name))),
  }
}

/** What a laptop remembers about one source's folder and one server, so that no choice carries over to another. */
export interface SourceState extends StateFolder {
  about: { server: string; root: string }
}

export function stateOf(collector: StateFolder, about: SourceState['about']): SourceState {
  const folder = digest(`${about.server} ${about.root}`)
  return {
    about,
    read: (name, schema) => collector.read(join(folder, name), schema),
    write: (name, value) => collector.write(join(folder, name), value),
  }
}

/** Starts as the saved folder, and keeps its own changes in memory. */
export function scratchFolder(saved?: StateFolder): StateFolder {
  const files = new Map<string, unknown>()
  return {
    read: async (name, schema) => (files.has(name) ? (files.get(name) as never) : saved?.read(name, schema)),
    write: async (name, value) => void files.set(name, value),
  }
}
