import { rm } from 'node:fs/promises'
import { isIPv6 } from 'node:net'
import { join } from 'node:path'
import * as v from 'valibot'
import { readState, writeState } from '../../client/state-file.ts'
import { isWildcard } from '../../protocol/plans/link.ts'
import type { Config } from '../config/load.ts'

const Serving = v.object({
  /** The public URL. */
  url: v.string(),
  /** Reaches this server without going through a proxy. */
  directUrl: v.string(),
  /** Whoever can read this file may connect as the server's own machine. */
  localInvite: v.string(),
  hasDatabaseUrl: v.boolean(),
  /** False with `--no-exporters`. */
  hasSidecar: v.optional(v.boolean()),
})
type Serving = v.InferOutput<typeof Serving>

const pathIn = (home: string): string => join(home, 'serving.json')

export function directUrl({ host, port }: { host: string; port: number }): string {
  const reachable = isWildcard(host) ? (isIPv6(host) ? '::1' : '127.0.0.1') : host
  return `http://${isIPv6(reachable) ? `[${reachable}]` : reachable}:${port}`
}

/** Tells commands on this home where `serve` listens, whatever its flags were. Returns how to take that back. */
export async function announceLocalServer(home: string, serving: Serving): Promise<() => Promise<void>> {
  // With DATABASE_URL the server needs no home, and may have none that it can write to.
  await writeState(pathIn(home), serving).catch(() => {})
  return () => rm(pathIn(home), { force: true }).catch(() => {})
}

export function readServing(home: string): Promise<Serving | undefined> {
  return readState(pathIn(home), Serving)
}

/** `serve` may have been given its URL by a flag, which another command does not see. */
export function publicUrlOf({ values, sources }: Config, serving: Serving | undefined): string {
  return serving && sources.publicUrl === 'default' ? serving.url : values.publicUrl
}

export async function findLocalServer(home: string): Promise<string | undefined> {
  return (await readServing(home))?.url
}
