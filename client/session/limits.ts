import { Failure, hasCode } from '../../protocol/errors.ts'
import { readReply } from '../../protocol/plans/client.ts'
import { SpaceLimits } from '../../protocol/plans/replies.ts'
import { rowBytes } from '../../protocol/plans/storage.ts'
import { maxPartBytes } from '../../protocol/session/wire.ts'
import { formatBytes } from '../../protocol/sizes.ts'
import type { ClientContext } from '../context.ts'

// The most that a request adds to its ciphertext.
const overheadBytes = 512
// A server also charges for the space, its two links and the record of its creation, with their text.
const otherRows = 5

export async function fetchLimits({ send }: ClientContext, server: string): Promise<SpaceLimits> {
  try {
    return await readReply(server, await send(`${server}/api/limits`, {}), SpaceLimits)
  } catch (error) {
    if (!hasCode(error, 'not_found')) throw error
    throw new Failure('not_planhouse', `${server} is not a Planhouse server, and cannot show a Session. Check the URL.`)
  }
}

export function partBytesFor({ maxRequestBytes }: SpaceLimits): number {
  return Math.min(maxPartBytes, Math.floor(((maxRequestBytes - overheadBytes) * 3) / 4))
}

/** The bytes that these revisions take, if the server has room for them. */
export function requireRoom(server: string, limits: SpaceLimits, revisions: string[]): number {
  const bytes = revisions.reduce((sum, { length }) => sum + length + rowBytes, otherRows * rowBytes)
  const manifestBytes = (revisions.at(-1)?.length ?? 0) + overheadBytes
  const checks = [
    [manifestBytes, limits.maxRequestBytes, formatBytes, 'in one request', 'PLANHOUSE_MAX_REQUEST_BYTES'],
    [revisions.length, limits.maxRevisionsPerSpace, String, 'parts', 'PLANHOUSE_MAX_REVISIONS_PER_SPACE'],
    [bytes, limits.maxSpaceBytes, formatBytes, 'when encrypted', 'PLANHOUSE_MAX_SPACE_BYTES'],
    [bytes, limits.freeBytes, formatBytes, 'of free storage', 'PLANHOUSE_MAX_TOTAL_BYTES'],
  ] as const
  for (const [needed, allowed, format, what, setting] of checks) {
    if (needed <= allowed) continue
    throw new Failure(
      'too_large',
      `This Session needs ${format(needed)} ${what}, and ${server} takes ${format(allowed)}. Nothing was uploaded. ` +
        `Ask the owner to raise ${setting}, or use: planhouse session export`,
    )
  }
  return bytes
}
