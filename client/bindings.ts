// The laptop's record of which file is shared as which space. It holds the only copy of the keys beside the links.
import { join } from 'node:path'
import * as v from 'valibot'
import { formatLink, type PlanLink, type Scope } from '../protocol/plans/link.ts'
import { NewSpace } from '../protocol/plans/requests.ts'
import type { ClientContext } from './context.ts'
import { canonicalPath } from './read-file.ts'
import { createState, nameFor, readState, readStates, removeState, statePath, writeState } from './state-file.ts'

const common = {
  format: v.literal(1),
  file: v.string(),
  server: v.string(),
  key: v.string(),
  contentHash: v.string(),
  /** The expiry as the user typed it. */
  expires: v.optional(v.string()),
  isSession: v.optional(v.literal(true)),
  /** Set if several paths were shared as one Plan: all of them, of which `file` is one, and the folder that holds them. */
  paths: v.optional(v.array(v.string())),
  folder: v.optional(v.string()),
}

/** A share that may not have arrived. It is saved before it is sent, so that a retry sends the same request. */
const PendingShare = v.object({
  ...common,
  state: v.literal('pending'),
  reviewerCapability: v.string(),
  maintainerCapability: v.string(),
  requestId: v.string(),
  request: NewSpace,
  /** The process that is uploading a Session's parts. */
  processId: v.optional(v.number()),
})
export type PendingShare = v.InferOutput<typeof PendingShare>

/** Binds a file to a space. `revision` and `contentHash` name the revision that the file's edits are based on. */
const Binding = v.object({
  ...common,
  state: v.literal('shared'),
  spaceId: v.string(),
  revision: v.number(),
  /** A push that may have arrived. It is saved before it is sent, so that it is not taken for someone else's. */
  pendingPush: v.optional(v.object({ revision: v.number(), contentHash: v.string() })),
  reviewerCapability: v.optional(v.string()),
  maintainerCapability: v.optional(v.string()),
  /** Set if the two capabilities are those that the space was made with. */
  sharedHere: v.optional(v.literal(true)),
  /** Capabilities by link id, of links that version 0.1 made or that were made while the server had another address. */
  madeLinks: v.optional(v.record(v.string(), v.string())),
  /** The images that `pull --out` could not write, since they lie outside its target. A push keeps them. */
  unwrittenImages: v.optional(v.array(v.object({ path: v.string(), hash: v.string(), size: v.number() }))),
  /** Set on a binding that was set aside because its server answered 404. */
  isMissing: v.optional(v.literal(true)),
})
export type Binding = v.InferOutput<typeof Binding>

const FileRecord = v.variant('state', [PendingShare, Binding])
export type FileRecord = v.InferOutput<typeof FileRecord>

const MadeLink = v.object({ id: v.string(), capability: v.string() })

type Home = Pick<ClientContext, 'home'>
type SpaceAddress = Pick<PlanLink, 'server' | 'spaceId'>

const currentFolder = ({ home }: Home): string => join(home, 'plans')
/** Names the records that have several paths, so that a search for a path need not read all the others. */
const groupsFolder = ({ home }: Home): string => join(home, 'plan-groups')
const setAsideFolder = ({ home }: Home): string => join(home, 'earlier-plans')

/** Each file has a record of its own, so that commands on different files never overwrite each other. */
const recordPath = (context: Home, file: string): string => statePath(currentFolder(context), file)
const groupPath = (context: Home, file: string): string => statePath(groupsFolder(context), file)

function setAsidePath(context: Home, { file, server, key }: FileRecord): string {
  return join(setAsideFolder(context), `${nameFor(file)}-${nameFor(`${server} ${key}`)}.json`)
}

function madeLinksFolder({ home }: Home, { server, spaceId }: SpaceAddress): string {
  return join(home, 'links', nameFor(`${server} ${spaceId}`))
}

/** Any of the paths that were shared as one Plan finds its record. */
export async function findRecord(context: Home, path: string): Promise<FileRecord | undefined> {
  const realPath = await canonicalPath(path)
  const own = await readState(recordPath(context, realPath), FileRecord)
  if (own) return own
  for (const { file } of await readStates(groupsFolder(context), v.object({ file: v.string() }))) {
    const record = await readState(recordPath(context, file), FileRecord)
    if (record?.paths?.includes(realPath)) return record
  }
  return undefined
}

export async function saveRecord(context: Home, record: FileRecord): Promise<void> {
  const { file, paths } = record
  if (paths) await writeState(groupPath(context, file), { file })
  return writeState(recordPath(context, record.file), record)
}

/** Returns false if another process has just begun to share the file. */
export function beginRecord(context: Home, record: PendingShare): Promise<boolean> {
  return createState(recordPath(context, record.file), record)
}

/** Drops a record whose keys open nothing, or are kept in another record. */
export function forgetRecord(context: Home, record: FileRecord): Promise<void> {
  return removeState(recordPath(context, record.file))
}

/** Frees a file's name for another space, and keeps the keys. */
export async function setAside(context: Home, record: FileRecord): Promise<void> {
  await writeState(setAsidePath(context, record), record)
  await removeState(recordPath(context, record.file))
}

/** Makes a binding that was set aside the file's own again. */
export async function reinstate(context: Home, { isMissing, ...binding }: Binding): Promise<Binding> {
  await saveRecord(context, binding)
  await removeState(setAsidePath(context, binding))
  return binding
}

/** The file's earlier bindings whose spaces the server said that it does not have. */
export async function missingBindings(context: Home, path: string): Promise<Binding[]> {
  const earlier = await readStates(setAsideFolder(context), Binding, nameFor(await canonicalPath(path)))
  return earlier.filter(({ isMissing }) => isMissing)
}

export function currentBindings(context: Home): Promise<Binding[]> {
  return readStates(currentFolder(context), Binding)
}

export async function bindingsOf(
  context: Home,
  { server, spaceId }: SpaceAddress,
): Promise<{ current: Binding[]; earlier: Binding[] }> {
  const readFrom = async (folder: string): Promise<Binding[]> =>
    (await readStates(folder, Binding)).filter((binding) => binding.spaceId === spaceId && binding.server === server)
  return { current: await readFrom(currentFolder(context)), earlier: await readFrom(setAsideFolder(context)) }
}

/** Destroys every key that this laptop has for a space. Only the user's own request may lead here. */
export async function forgetSpace(context: Home, space: SpaceAddress): Promise<void> {
  const { current, earlier } = await bindingsOf(context, space)
  for (const { file } of current) {
    await removeState(recordPath(context, file))
    await removeState(groupPath(context, file))
  }
  for (const binding of earlier) await removeState(setAsidePath(context, binding))
  await removeState(madeLinksFolder(context, space))
}

/** The server keeps only a link's hash. Each link gets a file of its own, so that parallel commands lose none. */
export function saveMadeLink(context: Home, binding: Binding, id: string, capability: string): Promise<void> {
  return writeState(statePath(madeLinksFolder(context, binding), id), { id, capability })
}

/** The capabilities of the links that were made on this laptop, by link id. */
export async function madeLinksOf(context: Home, binding: Binding): Promise<Record<string, string>> {
  const links = await readStates(madeLinksFolder(context, binding), MadeLink)
  return { ...binding.madeLinks, ...Object.fromEntries(links.map(({ id, capability }) => [id, capability])) }
}

/** The binding of a share that has arrived. */
export function toBinding(pending: PendingShare, spaceId: string, revision: number): Binding {
  const { requestId, request, processId, ...kept } = pending
  return { ...kept, state: 'shared', spaceId, revision, sharedHere: true }
}

/** The link with the most rights that a binding has. */
export function linkOf(binding: Binding): PlanLink {
  const { server, spaceId, key, maintainerCapability, reviewerCapability, isSession } = binding
  return { server, spaceId, key, capability: maintainerCapability ?? reviewerCapability ?? '', isSession }
}

export function urlOf(binding: Binding, scope: Scope): string | undefined {
  const capability = scope === 'reviewer' ? binding.reviewerCapability : binding.maintainerCapability
  return capability && formatLink({ ...binding, capability }, scope)
}
