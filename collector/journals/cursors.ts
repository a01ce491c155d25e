import { join } from 'node:path'
import { Cursor } from '../../agents/usage-source.ts'
import { digest } from '../../protocol/hashes.ts'
import type { StateFolder } from '../state.ts'

/** How far each journal has been sent, by its folder. */
export interface Cursors {
  read(folder: string): Promise<Cursor | undefined>
  save(folder: string, cursor: Cursor | undefined): Promise<void>
}

export function cursorsIn(state: StateFolder): Cursors {
  const fileOf = (folder: string): string => join('places', `${digest(folder)}.json`)
  return {
    // A lost cursor costs only time, because the server takes no row twice.
    read: (folder) => state.read(fileOf(folder), Cursor).catch(() => undefined),
    save: (folder, cursor) => state.write(fileOf(folder), cursor),
  }
}
