import { createHash } from 'node:crypto'
import { readdir, realpath, rm } from 'node:fs/promises'
import { basename, dirname, join, resolve } from 'node:path'
import * as v from 'valibot'
import { createState, readState, writeState } from '../../client/state-file.ts'
import type { PlanLink } from '../../protocol/plans/link.ts'
import { NewSpace } from '../../protocol/plans/requests.ts'
import { findHome } from '../config/home.ts'

const common = {
  format: v.literal(1),
  file: v.string(),
  server: v.string(),
  key: v.string(),
  contentHash: v.string(),
  /** --expires as it was typed. */
  expires: v.optional(v.string()),
  isSession: v.optional(v.literal(true)),
}

/** Saved before a share is sent, so that a retry after a lost reply sends the same request. */
const PendingShare = v.object({
  ...common,
  state: v.literal('pending'),
  reviewerCapability: v.string(),
  maintainerCapability: v.string(),
  requestId: v.string(),
  request: NewSpace,
  /** Of the process that is uploading a Session's parts. */
  processId: v.optional(v.number()),
})
export type PendingShare = v.InferOutput<typeof PendingShare>

/** Ties a file to a space. `revision` and `contentHash` are what the file last agreed with. */
const Binding = v.object({
  ...common,
  state: v.literal('shared'),
  spaceId: v.string(),
  revision: v.number(),
  reviewerCapability: v.optional(v.string()),
  maintainerCapability: v.optional(v.string()),
  /** Set if the two capabilities are those that the space was made with. */
  sharedHere: v.optional(v.literal(true)),
  /** Links made here, by id: the server keeps only their hashes. */
  madeLinks: v.optional(v.record(v.string(), v.string())),
})
export type Binding = v.InferOutput<typeof Binding>

const FileRecord = v.variant('state', [PendingShare, Binding])
export type FileRecord = v.InferOutput<typeof FileRecord>

const folder = (): string => join(findHome(process.env).value, 'plans')

/** One record a file, so that commands on different files never write the same one. */
function recordPath(file: string): string {
  return join(folder(), `${createHash('sha256').update(file).digest('hex').slice(0, 32)}.json`)
}

/** The same for every spelling of a path, also once the file is deleted. */
export async function canonicalPath(path: string): Promise<string> {
  const absolute = resolve(path)
  return realpath(absolute).catch(async () => join(await canonicalPath(dirname(absolute)), basename(absolute)))
}

export async function findRecord(path: string): Promise<FileRecord | undefined> {
  return readState(recordPath(await canonicalPath(path)), FileRecord)
}

export function saveRecord(record: FileRecord): Promise<void> {
  return writeState(recordPath(record.file), record)
}

/** False if another process has just begun to share the file. */
export function beginRecord(record: PendingShare): Promise<boolean> {
  return createState(recordPath(record.file), record)
}

export function forgetRecord(record: FileRecord): Promise<void> {
  return rm(recordPath(record.file), { force: true })
}

/** Frees a file's name for another space. The keys stay, and the space's link finds them. */
export async function setAside(binding: Binding): Promise<void> {
  await saveRecord({ ...binding, file: `${binding.file}#${binding.spaceId}` })
  await forgetRecord(binding)
}

export async function bindingsOf({ server, spaceId }: PlanLink): Promise<Binding[]> {
  const bindings: Binding[] = []
  for (const name of await readdir(folder()).catch(() => [])) {
    const record = await readState(join(folder(), name), Binding).catch(() => undefined)
    if (record?.spaceId === spaceId && record.server === server) bindings.push(record)
  }
  return bindings
}

export async function forgetSpace(link: PlanLink): Promise<void> {
  for (const binding of await bindingsOf(link)) await forgetRecord(binding)
}

export function linkOf({
  server,
  spaceId,
  key,
  maintainerCapability,
  reviewerCapability,
  isSession,
}: Binding): PlanLink {
  return { server, spaceId, key, capability: maintainerCapability ?? reviewerCapability ?? '', isSession }
}
