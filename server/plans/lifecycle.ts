import { deleteSpaces } from '../../db/plans/spaces.ts'
import { releaseStorage } from '../../db/plans/storage.ts'
import type { SpaceSummary } from '../../protocol/plans/replies.ts'
import type { Context } from '../context.ts'
import type { Access } from './access.ts'
import { editSpace } from './space-edit.ts'
import { toSpaceSummary } from './wire.ts'

export function setClosed(context: Context, access: Access, closed: boolean): Promise<SpaceSummary> {
  return editSpace(context, access, (space, { record }) => {
    const at = record(space)
    space.closedAt = closed ? (space.closedAt ?? at) : null
    return toSpaceSummary(space)
  })
}

export function deleteSpace(context: Context, access: Access): Promise<{ deleted: true; spaceId: string }> {
  return editSpace(context, access, async (space, { tx }) => {
    await releaseStorage(tx, await deleteSpaces(tx, [space.id]))
    return { deleted: true as const, spaceId: space.id }
  })
}
