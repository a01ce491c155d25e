import { LRUCache } from 'lru-cache'
import pLimit, { type LimitFunction } from 'p-limit'
import { findAttachment, listAttachmentIds } from '../../db/plans/attachments.ts'
import { type CommentRow, listChangedComments, listComments, standingVerdictIds } from '../../db/plans/comments.ts'
import { listLinks } from '../../db/plans/links.ts'
import { listParticipants } from '../../db/plans/participants.ts'
import { findRevision } from '../../db/plans/revisions.ts'
import { findSpaces, type SpaceWithRevisions } from '../../db/plans/spaces.ts'
import { Refusal } from '../../protocol/errors.ts'
import { eraOf } from '../../protocol/plans/eras.ts'
import type { Changes } from '../../protocol/plans/replies.ts'
import { attachmentId } from '../../protocol/plans/requests.ts'
import type { Context } from '../context.ts'
import type { JsonBytes } from '../http/replies.ts'
import { type Access, spaceGone } from './access.ts'
import { batched } from './batching.ts'
import { ReplyCache } from './reply-cache.ts'
import { requireRevision } from './revisions.ts'
import { isLive, toComment, toLink, toParticipant, toRevision, toSpace } from './wire.ts'

type Encoded = JsonBytes | Promise<JsonBytes>

// The readers of one large space must not be able to take every database connection.
const loadsPerSpace = 2

/** Every read of a space, for a caller whose access was just checked. */
export class SpaceReader {
  readonly #sql: Context['sql']
  readonly #cache = new ReplyCache()
  readonly #limits = new LRUCache<string, LimitFunction>({ max: 1000, memoMethod: () => pLimit(loadsPerSpace) })
  readonly #findSpace: (id: string) => Promise<SpaceWithRevisions>

  constructor({ sql }: Context) {
    this.#sql = sql
    this.#findSpace = batched<string, SpaceWithRevisions>(async (ids) => {
      const found = new Map((await findSpaces(sql, ids)).map((space) => [space.id, space]))
      return ids.map((id) => found.get(id) ?? spaceGone())
    })
  }

  space({ spaceId, version }: Access): Encoded {
    return this.#cache.get(spaceId, version, async () => toSpace(await this.#findSpace(spaceId)))
  }

  revision(access: Access, number: number): Encoded {
    requireRevision(number, access)
    // A revision never changes, unless a restore gives its number to another text.
    return this.#cached(access, `revisions/${number}`, eraOf(access.version), async () => {
      const row = await findRevision(this.#sql, access.spaceId, number)
      if (!row) throw spaceGone()
      return { revision: toRevision(row) }
    })
  }

  attachment(access: Access, id: string): Encoded {
    return this.#cached(access, `attachments/${id}`, eraOf(access.version), async () => {
      const row = attachmentId.test(id) && (await findAttachment(this.#sql, access.spaceId, id))
      if (!row) throw new Refusal('not_found', 'This image has not been uploaded. Its author can push the Plan again.')
      return { ciphertext: row.ciphertext }
    })
  }

  attachmentIds(access: Access): Encoded {
    return this.#cached(access, 'attachments', access.version, async () => ({
      ids: await listAttachmentIds(this.#sql, access.spaceId),
    }))
  }

  comments(access: Access, revision: number): Encoded {
    requireRevision(revision, access)
    return this.#cached(access, `comments/${revision}`, access.version, async () => {
      const rows = await listComments(this.#sql, access.spaceId, revision)
      const verdicts = new Set(
        rows.filter(({ verdictOn, authorId, personId }) => verdictOn && (authorId || personId)).map(({ id }) => id),
      )
      const standing = verdicts.size > 0 ? await standingVerdictIds(this.#sql, access.spaceId) : verdicts
      // wld knows nothing of verdicts, and its agent would act on a superseded one for as long as it is open.
      const isSuperseded = ({ id, isReminder, replyTo }: CommentRow): boolean => {
        const verdict = (isReminder && replyTo) || id
        return verdicts.has(verdict) && !standing.has(verdict)
      }
      return { comments: rows.map((row) => toComment({ ...row, resolved: row.resolved || isSuperseded(row) })) }
    })
  }

  changes(access: Access, since: number): Encoded {
    const { spaceId, linkId } = access
    return this.#cached(access, `changes/${linkId}/${since}`, access.version, async (): Promise<Changes> => {
      // All is read from one snapshot, so that no comment names a revision or link that the reply lacks.
      const [[space], links, comments, participants] = await this.#sql.begin(
        'isolation level repeatable read read only',
        (tx) =>
          Promise.all([
            findSpaces(tx, [spaceId]),
            listLinks(tx, spaceId),
            listChangedComments(tx, spaceId, since),
            listParticipants(tx, spaceId),
          ]),
      )
      if (!space) throw spaceGone()
      return {
        version: space.version,
        space: toSpace(space),
        linkId,
        links: links.map(toLink),
        participants: participants.map((row) => toParticipant(row, spaceId)),
        comments: comments.filter(isLive).map(toComment),
        deletedCommentIds: comments.filter((row) => !isLive(row)).map((row) => row.id),
      }
    })
  }

  #cached({ spaceId }: Access, name: string, version: number, load: () => Promise<object>): Encoded {
    return this.#cache.get(`${spaceId}/${name}`, version, () => this.#limits.memo(spaceId)(load))
  }
}
