import type { CheckResult, ExportContext } from '../protocol/exporters/contract.ts'
import { type LangfuseReply, request, sendRoute } from './api.ts'
import { type NotAccepted, refused } from './otlp/results.ts'
import { probeReadRoute } from './read-back.ts'
import { refusalOf } from './replies.ts'

interface Opened {
  project?: { id: string; name: string }
  refusal?: NotAccepted
}

/** The settings whose keys were last seen to open the right project. A key never moves to another. */
let verified: string | undefined

/** The secret key alone selects a project, so a key pasted from the wrong tab would send the data elsewhere. */
export async function verifyProject(context: ExportContext): Promise<NotAccepted | undefined> {
  const settings = JSON.stringify([context.endpoint, context.externalProject, context.credentials])
  if (settings === verified) return undefined
  const { refusal } = await openProject(context)
  if (!refusal) verified = settings
  return refusal
}

export async function checkConnection(context: ExportContext): Promise<CheckResult> {
  const health = await request(context, '/health')
  // A proxy may keep this route to itself, so only no answer and "unhealthy" count.
  if (health.kind !== 'answer' || health.status >= 500) return { ok: false, code: refusalOf(health).code }

  const { project, refusal } = await openProject(context)
  if (refusal) return { ok: false, code: refusal.code, ...(project && { project }) }

  // It stores nothing, and meets the rate limit and a suspension as a batch would.
  const send = await request(context, sendRoute, Buffer.from('{"resourceSpans":[]}'))
  if (!isSuccess(send)) return { ok: false, code: refusalOf(send).code, project }

  await probeReadRoute(context)
  return { ok: true, project }
}

async function openProject(context: ExportContext): Promise<Opened> {
  const reply = await request(context, '/projects')
  const [found] = reply.kind === 'answer' && isSuccess(reply) && Array.isArray(reply.body.data) ? reply.body.data : []
  if (typeof found?.id !== 'string') return { refusal: refusalOf(reply) }
  const project = { id: found.id, name: String(found.name) }
  // The name does not count. A host remembers what it has sent by this value, so a second spelling would get it all again.
  const isWanted = project.id === context.externalProject
  return isWanted ? { project } : { project, refusal: refused('needs_correction', 'wrong_project') }
}

function isSuccess(reply: LangfuseReply): boolean {
  return reply.kind === 'answer' && reply.status === 200 && reply.isJson
}
