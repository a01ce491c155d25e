import pLimit, { type LimitFunction } from 'p-limit'
import { listChangedComments, listComments } from '../../db/plans/comments.ts'
import { listLinks } from '../../db/plans/links.ts'
import { findRevision } from '../../db/plans/revisions.ts'
import { findSpaces, type SpaceWithRevisions } from '../../db/plans/spaces.ts'
import { eraOf } from '../../protocol/plans/eras.ts'
import type { Changes } from '../../protocol/plans/replies.ts'
import type { Context } from '../context.ts'
import type { JsonBytes } from '../http/replies.ts'
import { type Access, spaceGone } from './access.ts'
import { batched } from './batching.ts'
import { ReplyCache } from './reply-cache.ts'
import { requireRevision } from './revisions.ts'
import { isLive, toComment, toLink, toRevision, toSpace } from './wire.ts'

type Reply = JsonBytes | Promise<JsonBytes>

// So that the readers of one large space cannot take every database connection.
const loadsPerSpace = 2

/** Every read of a space, for a caller whose access was just checked. */
export class SpaceReader {
  readonly #sql: Context['sql']
  readonly #cache = new ReplyCache()
  readonly #queues = new Map<string, { limit: LimitFunction; loads: number }>()
  readonly #findSpace: (id: string) => Promise<SpaceWithRevisions>

  constructor({ sql }: Context) {
    this.#sql = sql
    this.#findSpace = batched<string, SpaceWithRevisions>(async (ids) => {
      const found = new Map((await findSpaces(sql, ids)).map((space) => [space.id, space]))
      return ids.map((id) => found.get(id) ?? spaceGone())
    })
  }

  space({ spaceId, version }: Access): Reply {
    return this.#cache.get(spaceId, version, async () => toSpace(await this.#findSpace(spaceId)))
  }

  revision(access: Access, number: number): Reply {
    requireRevision(number, access)
    // Only a restore can give a revision's number to another text.
    return this.#cache.get(
      `${access.spaceId}/${number}`,
      eraOf(access.version),
      this.#inTurn(access.spaceId, async () => {
        const row = await findRevision(this.#sql, access.spaceId, number)
        if (!row) throw spaceGone()
        return { revision: toRevision(row) }
      }),
    )
  }

  comments(access: Access, revision: number): Reply {
    requireRevision(revision, access)
    return this.#cache.get(
      `${access.spaceId}/${revision}/comments`,
      access.version,
      this.#inTurn(access.spaceId, async () => {
        const rows = await listComments(this.#sql, access.spaceId, revision)
        return { comments: rows.filter(isLive).map(toComment) }
      }),
    )
  }

  changes({ spaceId, linkId, version }: Access, since: number): Reply {
    return this.#cache.get(
      `${linkId}/changes/${since}`,
      version,
      this.#inTurn(spaceId, async (): Promise<Changes> => {
        // From one snapshot, so that no comment names a revision or link that the reply lacks.
        const [[space], links, comments] = await this.#sql.begin('isolation level repeatable read read only', (tx) => [
          findSpaces(tx, [spaceId]),
          listLinks(tx, spaceId),
          listChangedComments(tx, spaceId, since),
        ])
        if (!space) throw spaceGone()
        return {
          version: space.version,
          space: toSpace(space),
          linkId,
          links: links.map(toLink),
          comments: comments.filter(isLive).map(toComment),
          deletedCommentIds: comments.filter((row) => !isLive(row)).map((row) => row.id),
        }
      }),
    )
  }

  #inTurn(spaceId: string, load: () => Promise<object>): () => Promise<object> {
    return () => {
      const queue = this.#queues.get(spaceId) ?? { limit: pLimit(loadsPerSpace), loads: 0 }
      this.#queues.set(spaceId, queue)
      queue.loads++
      return queue.limit(load).finally(() => {
        if (--queue.loads === 0) this.#queues.delete(spaceId)
      })
    }
  }
}
