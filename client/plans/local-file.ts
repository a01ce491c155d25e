import { findWldBinding } from '../../agents/wld/plans.ts'
import { Failure } from '../../protocol/errors.ts'
import { digest } from '../../protocol/hashes.ts'
import { decodePlanFile, decodeText, type PlanFile } from '../../protocol/plans/plan-file.ts'
import { formatBytes } from '../../protocol/sizes.ts'
import type { ClientContext } from '../context.ts'
import { canonicalPath, readWholeFile } from '../read-file.ts'

// Once encrypted, a file of this size is the largest request that a server can be set to take.
export const maxTextBytes = 75 * 1024 * 1024
const limit = `No server takes over ${formatBytes(maxTextBytes)}.`

export async function readPlanFile(path: string): Promise<PlanFile> {
  return decodePlanFile(await readBytes(path), path)
}

/** Reads one of several files, which keeps its front matter in its text and may be empty. */
export async function readMarkdown(path: string): Promise<string> {
  return decodeText(await readBytes(path), path)
}

export async function readMarkdownStream(stream: AsyncIterable<Buffer>, name: string): Promise<string> {
  const chunks: Buffer[] = []
  let size = 0
  for await (const chunk of stream) {
    size += chunk.length
    if (size > maxTextBytes) throw new Failure('too_large', `${name} is too long. ${limit}`)
    chunks.push(chunk)
  }
  return decodeText(await unlessSession(Buffer.concat(chunks), name, 'FILE'), name)
}

async function readBytes(path: string): Promise<Buffer> {
  return unlessSession(await readWholeFile(path, { kind: 'Markdown file', maxBytes: maxTextBytes, limit }), path, path)
}

/** A Session that was shared as a Plan would be uploaded without redaction. */
async function unlessSession(bytes: Buffer, name: string, path: string): Promise<Buffer> {
  // Every transcript is JSON, so the agents' readers need not be loaded for ordinary Markdown.
  const mayBeJson = /^[^\w{]*\{/.test(bytes.toString('latin1'))
  if (mayBeJson && (await import('../session/read.ts')).isTranscript(bytes)) {
    throw new Failure('is_session', `${name} is a Session export, not a Plan. Run: planhouse session share ${path}`)
  }
  return bytes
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
