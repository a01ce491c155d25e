import { readFile, stat } from 'node:fs/promises'
import { parse } from 'node:path'
import { Failure, hasCode, messageOf } from '../../protocol/errors.ts'
import { digest } from '../../protocol/hashes.ts'
import { looksLikeLink } from '../../protocol/plans/link.ts'
import type { PlanPayload } from '../../protocol/plans/payload.ts'
import { decodePlanFile, type PlanFile, toPayload } from '../../protocol/plans/plan-file.ts'
import { formatBytes } from '../../protocol/sizes.ts'

// Encrypted, this is the largest request that any server can be set to take.
const maxFileBytes = 75 * 1024 * 1024

export async function readPlanFile(path: string): Promise<PlanFile> {
  if (looksLikeLink(path)) throw new Failure('not_a_file', 'This command takes a Markdown file, not a link.')
  try {
    const status = await stat(path)
    if (!status.isFile()) throw new Failure('not_a_file', `${path} is not a file. Name one Markdown file.`)
    if (status.size > maxFileBytes) {
      throw new Failure(
        'too_large',
        `${path} has ${formatBytes(status.size)}. No server takes over ${formatBytes(maxFileBytes)}.`,
      )
    }
    return decodePlanFile(await readFile(path), path)
  } catch (error) {
    if (error instanceof Failure) throw error
    if (hasCode(error, 'ENOENT')) throw new Failure('no_file', `There is no file ${path}. Check the path.`)
    throw new Failure('unreadable_file', `Cannot read ${path}: ${messageOf(error)}`)
  }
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
