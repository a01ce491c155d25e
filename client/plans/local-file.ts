import { parse } from 'node:path'
import { findWldBinding } from '../../agents/wld/plans.ts'
import { Failure } from '../../protocol/errors.ts'
import { digest } from '../../protocol/hashes.ts'
import type { PlanPayload } from '../../protocol/plans/payload.ts'
import { decodePlanFile, type PlanFile, toPayload } from '../../protocol/plans/plan-file.ts'
import { formatBytes } from '../../protocol/sizes.ts'
import type { ClientContext } from '../context.ts'
import { canonicalPath, readWholeFile } from '../read-file.ts'

// Once encrypted, a file of this size is the largest request that a server can be set to take.
const maxFileBytes = 75 * 1024 * 1024

export async function readPlanFile(path: string): Promise<PlanFile> {
  const limit = `No server takes over ${formatBytes(maxFileBytes)}.`
  const bytes = await readWholeFile(path, { kind: 'Markdown file', maxBytes: maxFileBytes, limit })
  // A Session that was shared as a Plan would be uploaded without redaction.
  if (/^\W*\{.*"format": ?"runwield\.session-export"/s.test(bytes.toString('utf8', 0, 1024))) {
    throw new Failure('is_session', `${path} is a Session export, not a Plan. Run: planhouse session share ${path}`)
  }
  return decodePlanFile(bytes, path)
}

export function payloadOf(file: PlanFile, path: string, planId: string): PlanPayload {
  return toPayload(file, planId, parse(path).name)
}

export function contentHash({ preface, body }: PlanFile): string {
  return digest(preface + body)
}

/** wld records the revision and hash of a Plan that it has shared, and a push by anyone else would outdate them. */
export async function refuseIfWldShared(
  { wldHome }: ClientContext,
  path: string,
  { metadata }: PlanFile,
  advice: string,
): Promise<void> {
  const binding = findWldBinding(wldHome, await canonicalPath(path), metadata)
  if (!binding) return
  const where = binding.server ? ` on ${binding.server}` : ''
  throw new Failure('wld_bound', `wld has shared ${path}${where}, and keeps its secrets. ${advice}`)
}

export function refuseIfSession({ isSession }: { isSession?: true }): void {
  if (!isSession) return
  throw new Failure('is_session', 'That is shared as a Session, which takes no revisions. Use: planhouse session share')
}
