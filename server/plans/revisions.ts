import { insertRevision } from '../../db/plans/revisions.ts'
import { Refusal } from '../../protocol/errors.ts'
import type { Revision } from '../../protocol/plans/replies.ts'
import type { NewRevision } from '../../protocol/plans/requests.ts'
import { rowBytes } from '../../protocol/plans/storage.ts'
import type { Context } from '../context.ts'
import type { Access } from './access.ts'
import { editSpace } from './space-edit.ts'
import { bytesOf, requireOpen } from './space-rules.ts'
import { toRevision } from './wire.ts'

export function requireRevision(revision: number, { latestRevision }: { latestRevision: number }): void {
  if (revision > latestRevision) {
    throw new Refusal('not_found', `There is no revision ${revision}. The latest is ${latestRevision}.`)
  }
}

export function addRevision(
  context: Context,
  access: Access,
  request: NewRevision,
  personId: string | null,
): Promise<Revision> {
  const { payloadCiphertext, expectedRevision } = request
  return editSpace(context, access, async (space, { tx, record }) => {
    requireOpen(space)
    const revision = space.latestRevision + 1
    if (expectedRevision !== undefined && expectedRevision !== revision) {
      throw new Refusal('conflict', `The next revision is ${revision}, not ${expectedRevision}. Pull, then push again.`)
    }
    const createdAt = record(space, { revisions: 1, bytes: rowBytes + bytesOf(payloadCiphertext) })
    const row = { spaceId: space.id, revision, payloadCiphertext, createdAt, personId }
    await insertRevision(tx, row)
    return toRevision(row)
  })
}
