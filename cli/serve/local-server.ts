import { rm } from 'node:fs/promises'
import { join } from 'node:path'
import * as v from 'valibot'
import { readState, writeState } from '../state-file.ts'

const Serving = v.object({ url: v.string() })
const pathIn = (home: string): string => join(home, 'serving.json')

/** Tells commands on this home where `serve` listens, whatever its flags were. Returns how to take that back. */
export async function announceLocalServer(home: string, url: string): Promise<() => Promise<void>> {
  // With DATABASE_URL the server needs no home, and may have none that it can write to.
  await writeState(pathIn(home), { url }).catch(() => {})
  return () => rm(pathIn(home), { force: true }).catch(() => {})
}

export async function findLocalServer(home: string): Promise<string | undefined> {
  return (await readState(pathIn(home), Serving))?.url
}
