import type { Queryable } from '../../db/connection.ts'
import { listLinks } from '../../db/plans/links.ts'
import { findLatestRevisions, listCommentsOf, measureSpaces } from '../../db/plans/overview.ts'
import { findSpaces } from '../../db/plans/spaces.ts'
import { hasCode } from '../../protocol/errors.ts'
import { entryOf } from '../../protocol/maps.ts'
import { eraOf } from '../../protocol/plans/eras.ts'
import type { Overview } from '../../protocol/plans/overview.ts'
import type { OverviewRequest } from '../../protocol/plans/requests.ts'
import type { Context } from '../context.ts'
import { hashSecret } from '../http/secrets.ts'
import type { Access, CheckClaim } from './access.ts'
import { toComment, toLink, toRevision, toSpace } from './wire.ts'

// A reply is built in memory. Spaces that do not fit are deferred, and the caller asks for them again.
const maxReplyBytes = 24 * 1024 * 1024
// About what a comment, link or revision takes in a reply beside its ciphertext.
const bytesPerRow = 400

/** A space that has changed since the caller last saw it. */
interface Wanted {
  access: Access
  needsRevision: boolean
}

/** Gives the state of many spaces. Every space is checked against its own capability, as on its own routes. */
export async function overviewOf(
  { sql }: Context,
  checkClaim: CheckClaim,
  isAdmitted: (access: Access) => Promise<boolean>,
  { spaces, withRevisions = false }: OverviewRequest,
): Promise<Overview[]> {
  const checked = await Promise.all(
    spaces.map(async ({ spaceId, capability, known }): Promise<Overview | Wanted> => {
      try {
        const access = await checkClaim({ spaceId, capabilityHash: hashSecret(capability) })
        if (!(await isAdmitted(access))) return { state: 'sign_in_required' }
        if (known?.version === access.version) return { state: 'unchanged' }
        // A restore can give a revision's number to another text.
        const hasRevision = known?.revision === access.latestRevision && eraOf(known.version) === eraOf(access.version)
        return { access, needsRevision: withRevisions && !hasRevision }
      } catch (error) {
        if (hasCode(error, 'not_found')) return { state: 'gone' }
        if (hasCode(error, 'forbidden', 'unauthorized')) return { state: 'refused' }
        throw error
      }
    }),
  )
  const wanted = checked.filter((entry) => 'access' in entry)
  const loaded =
    wanted.length > 0
      ? await sql.begin('isolation level repeatable read read only', async (tx) => load(tx, await fitting(tx, wanted)))
      : undefined
  return checked.map((entry) => ('access' in entry ? (loaded?.get(entry) ?? { state: 'deferred' }) : entry))
}

/** Chooses the spaces that fit in one reply. The first always does, so that every request gets further. */
async function fitting(tx: Queryable, wanted: Wanted[]): Promise<Wanted[]> {
  const sizes = new Map((await measureSpaces(tx, idsOf(wanted), bytesPerRow)).map((size) => [size.id, size]))
  let total = 0
  return wanted.filter(({ access, needsRevision }, index) => {
    const { otherBytes = 0, revisionBytes = 0 } = sizes.get(access.spaceId) ?? {}
    total += Number(otherBytes) + (needsRevision ? revisionBytes : 0)
    return index === 0 || total <= maxReplyBytes
  })
}

async function load(tx: Queryable, wanted: Wanted[]): Promise<Map<Wanted, Overview>> {
  const ids = idsOf(wanted)
  const [spaces, links, comments, revisions] = await Promise.all([
    findSpaces(tx, ids).then((rows) => new Map(rows.map((row) => [row.id, row]))),
    listLinks(tx, ...ids).then(bySpace),
    listCommentsOf(tx, ids).then(bySpace),
    findLatestRevisions(tx, idsOf(wanted.filter(({ needsRevision }) => needsRevision))).then(bySpace),
  ])
  const overview = ({ access: { spaceId }, needsRevision }: Wanted): Overview => {
    const space = spaces.get(spaceId)
    if (!space) return { state: 'gone' }
    return {
      state: 'changed',
      version: space.version,
      space: toSpace(space),
      links: links.get(spaceId)?.map(toLink) ?? [],
      comments: comments.get(spaceId)?.map(toComment) ?? [],
      revision: needsRevision ? revisions.get(spaceId)?.map(toRevision)[0] : undefined,
    }
  }
  return new Map(wanted.map((entry) => [entry, overview(entry)]))
}

function idsOf(wanted: Wanted[]): string[] {
  return wanted.map(({ access }) => access.spaceId)
}

function bySpace<Row extends { spaceId: string }>(rows: Row[]): Map<string, Row[]> {
  const groups = new Map<string, Row[]>()
  for (const row of rows) entryOf(groups, row.spaceId, () => []).push(row)
  return groups
}
