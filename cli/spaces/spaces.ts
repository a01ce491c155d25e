import * as v from 'valibot'
import type { Dated } from '../../db/rows.ts'
import { overviewOfLinks, overviewOfSpaces } from '../../db/team/spaces.ts'
import { Failure } from '../../protocol/errors.ts'
import { formatBytes } from '../../protocol/sizes.ts'
import * as api from '../../protocol/team/spaces.ts'
import type { Store } from '../../server/context.ts'
import { isSelectedBy, noSuchSpace, revokeLinks, setFrozen } from '../../server/team/spaces.ts'
import { confirmUnlessYes } from '../team/arguments.ts'
import { counted, localTime } from '../team/format.ts'
import { type Output, table } from '../terminal.ts'

type Space = Dated<api.SpaceOverview>

function spacesTable(spaces: Space[]): string {
  const rows = spaces.map((it) => [
    it.id,
    it.frozenAt ? 'frozen' : it.closedAt ? 'closed' : 'open',
    it.person?.name ?? '-',
    formatBytes(it.bytes),
    String(it.revisions),
    String(it.comments),
    String(it.links),
    localTime(it.createdAt),
    localTime(it.updatedAt),
    localTime(it.expiresAt),
  ])
  return table([
    ['Space', 'State', 'Person', 'Size', 'Revisions', 'Comments', 'Links', 'Shared', 'Last write', 'Expires'],
    ...rows,
  ])
}

export async function list(store: Store, flags: { order?: string; page?: string; frozen?: boolean }): Promise<Output> {
  const query = v.safeParse(api.SpacesQuery, { ...flags, only: flags.frozen && 'frozen' })
  if (!query.success) throw new Failure('bad_option', '--page takes a whole number from 1.')
  const { page } = query.output
  const overview = await overviewOfSpaces(store.sql, query.output, store.now())
  const { matching, spaces } = overview
  if (matching === 0) return { text: flags.frozen ? 'No space is frozen.' : 'No Plan is shared yet.', json: overview }
  const pages = Math.ceil(matching / api.spacesPerPage)
  const next = page < pages ? ` --page ${page + 1} shows the next.` : ''
  const position = page > 1 || pages > 1 ? `\nPage ${page} of ${pages}, of ${counted(matching, 'space')}.${next}` : ''
  return { text: spacesTable(spaces) + position, json: overview }
}

async function find({ sql, now }: Store, which: string): Promise<Space> {
  const id = api.spaceIdIn(which)
  // The message does not quote the argument, because it may hold a key.
  if (!id)
    throw new Failure('bad_option', 'Give the id of a space, or a link to it. "planhouse spaces list" shows ids.')
  const [space] = (await overviewOfSpaces(sql, { id, order: 'largest', page: 1 }, now())).spaces
  if (!space) throw noSuchSpace()
  return space
}

export async function show(store: Store, which: string): Promise<Output> {
  const space = await find(store, which)
  const links = await overviewOfLinks(store.sql, space.id)
  const rows = links.map((it) => [
    it.id,
    it.scope,
    it.isOriginal ? 'with the space' : localTime(it.createdAt),
    String(it.comments),
    localTime(it.revokedAt),
  ])
  const text = `${spacesTable([space])}\n\n${table([['Link', 'Role', 'Made', 'Comments', 'Revoked'], ...rows])}`
  return { text, json: { space, links } }
}

export async function freeze(store: Store, which: string): Promise<Output> {
  const { id } = await find(store, which)
  const isChanged = await setFrozen(store, id, true)
  const space = await find(store, id)
  const lines = [isChanged ? `Froze ${id}. ${api.freezeMeaning}` : `${id} was frozen already.`]
  if (space.expiresAt) lines.push(`It still expires at ${localTime(space.expiresAt)}, as its sharer chose.`)
  return { text: lines.join('\n'), json: space }
}

export async function unfreeze(store: Store, which: string): Promise<Output> {
  const { id } = await find(store, which)
  const isChanged = await setFrozen(store, id, false)
  return { text: isChanged ? `Unfroze ${id}.` : `${id} was not frozen.`, json: await find(store, id) }
}

interface RevokeFlags {
  link?: string[]
  maintainers?: boolean
  all?: boolean
  yes?: boolean
}

export async function revoke(store: Store, which: string, flags: RevokeFlags): Promise<Output> {
  if (!flags.link && !flags.maintainers && !flags.all) {
    throw new Failure('bad_option', 'Say which links: --maintainers, --all, or --link with ids from "spaces show".')
  }
  const { id } = await find(store, which)
  const links = await overviewOfLinks(store.sql, id)
  const named = flags.link?.map((linkId) => linkId.trim().toLowerCase())
  if (named?.some((linkId) => !links.some((link) => link.id === linkId))) {
    throw new Failure('not_found', `That space has no such link. "planhouse spaces show ${id}" lists their ids.`)
  }
  const selection = { linkIds: named, scope: flags.maintainers ? ('maintainer' as const) : undefined }
  const live = links.filter((link) => !link.revokedAt)
  const chosen = live.filter(isSelectedBy(selection))
  if (chosen.length > 0) {
    const warnings = [api.revocationLimits, ...(chosen.length === live.length ? [api.lastLinkWarning] : [])]
    await confirmUnlessYes([...warnings, `Revoke ${counted(chosen.length, 'link')} of ${id}?`].join('\n'), flags.yes)
  }
  const revoked = await revokeLinks(store, id, selection)
  const left = (await find(store, id)).links
  return { text: `Revoked ${counted(revoked, 'link')} of ${id}. It has ${left} left.`, json: { id, revoked, left } }
}
