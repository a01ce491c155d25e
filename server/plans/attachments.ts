import { insertAttachment } from '../../db/plans/attachments.ts'
import type { NewAttachment } from '../../protocol/plans/requests.ts'
import { rowBytes } from '../../protocol/plans/storage.ts'
import type { Context } from '../context.ts'
import type { Access } from './access.ts'
import { editSpace } from './space-edit.ts'
import { bytesOf, requireOpen } from './space-rules.ts'

/** Stores an attachment once. A repeat of its id changes nothing, and is not charged again. */
export function addAttachment(context: Context, access: Access, { id, ciphertext }: NewAttachment): Promise<void> {
  return editSpace(context, access, async (space, { tx, record }) => {
    requireOpen(space)
    const isNew = await insertAttachment(tx, { spaceId: space.id, id, ciphertext })
    if (isNew) record(space, { bytes: rowBytes + bytesOf(ciphertext) })
  })
}
