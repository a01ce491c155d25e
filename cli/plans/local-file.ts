import { parse } from 'node:path'
import { readWholeFile } from '../../client/read-file.ts'
import { Failure } from '../../protocol/errors.ts'
import { digest } from '../../protocol/hashes.ts'
import type { PlanPayload } from '../../protocol/plans/payload.ts'
import { decodePlanFile, type PlanFile, toPayload } from '../../protocol/plans/plan-file.ts'
import { formatBytes } from '../../protocol/sizes.ts'

// Encrypted, this is the largest request that any server can be set to take.
const maxFileBytes = 75 * 1024 * 1024

export async function readPlanFile(path: string): Promise<PlanFile> {
  const limit = `No server takes over ${formatBytes(maxFileBytes)}.`
  const bytes = await readWholeFile(path, { kind: 'Markdown file', maxBytes: maxFileBytes, limit })
  // As a Plan, it would go up with its secrets.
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

/** wld keeps the revision and body hash in the front matter, and would be left behind by anyone else's push. */
export function refuseIfWldBound({ metadata }: PlanFile, path: string, advice: string): void {
  if (metadata.collaborationSpaceId || metadata.collaborationState === 'remote_canonical') {
    throw new Failure('wld_bound', `wld has shared ${path} and keeps its secrets. ${advice}`)
  }
}
