import { recordDecision } from '../../db/decisions.ts'
import { deleteSpaces } from '../../db/plans/spaces.ts'
import type { SpaceSummary } from '../../protocol/plans/replies.ts'
import type { Context } from '../context.ts'
import type { Access } from './access.ts'
import { editSpace } from './space-edit.ts'
import { toSpaceSummary } from './wire.ts'

export function setClosed(context: Context, access: Access, closed: boolean): Promise<SpaceSummary> {
  return editSpace(context, access, async (space, { tx, record }) => {
    const at = record(space)
    if (closed !== Boolean(space.closedAt)) {
      await recordDecision(tx, at, { kind: closed ? 'space_closed' : 'space_reopened', subject: space.id })
    }
    space.closedAt = closed ? (space.closedAt ?? at) : null
    return toSpaceSummary(space)
  })
}

export function deleteSpace(context: Context, access: Access): Promise<{ deleted: true; spaceId: string }> {
  return editSpace(context, access, async (space, { tx }) => {
    await deleteSpaces(tx, [space.id], context.now())
    return { deleted: true as const, spaceId: space.id }
  })
}
