import type { Header, Total } from '../../protocol/session/model.ts'
import { time } from '../../protocol/usage/field-kinds.ts'
import { amountOf, type Fields, fieldsOf, isFields, listOf, textOf } from '../fields.ts'
import { PiItems } from '../pi/session-items.ts'
import type { RawSession, SessionFormat } from '../session-format.ts'
import { parseExport } from './session-file.ts'

/** What `/export out.json` writes. */
export const wldSessions: SessionFormat = {
  recognises: (text) => /^\W*\{.*"format": ?"runwield\.session-export"/s.test(text.slice(0, 1024)),
  read: (text, name) => toSession(parseExport(text, name)),
}

export function toSession(document: Fields): RawSession {
  const transcript = new PiItems()
  const segments = listOf(document.segments)
  const entries = segments.map((segment) => listOf(segment.entries))
  for (const [index, each] of entries.entries()) transcript.addSegment(each, index)

  const session = fieldsOf(document.session)
  const header: RawSession['header'] = {
    name: textOf(session.name),
    project: textOf(session.cwd),
    createdAt: time(session.createdAt),
    updatedAt: time(session.updatedAt),
    segments: segments.map(({ label }, index) => ({ label: textOf(label) || `Segment ${index + 1}` })),
    artifacts: listOf(document.artifacts).map(({ kind, title, path }) => ({
      kind: textOf(kind),
      title: textOf(title),
      path: textOf(path),
    })),
    plans: listOf(document.planAssociations).map(({ planName, purpose }) => ({
      name: textOf(planName),
      purpose: textOf(purpose),
    })),
    totals: totalsOf(entries.flat()),
  }
  return { header, items: transcript.withSubagents(), source: document }
}

/** Every reply of a model is a request, with or without figures. Other entries count if they have some. */
function totalsOf(entries: Fields[]): Header['totals'] {
  const usages = entries.flatMap((entry) => {
    const { role, usage } = entry.type === 'message' ? fieldsOf(entry.message) : entry
    return role === 'assistant' || isFields(usage) ? [fieldsOf(usage)] : []
  })
  const total = (pick: (usage: Fields) => unknown): Total => {
    const known = usages.flatMap((usage) => amountOf(pick(usage)) ?? [])
    return { sum: known.length ? known.reduce((a, b) => a + b) : null, missing: usages.length - known.length }
  }
  return {
    requests: usages.length,
    input: total(({ input }) => input),
    output: total(({ output }) => output),
    cacheRead: total(({ cacheRead }) => cacheRead),
    cacheWrite: total(({ cacheWrite }) => cacheWrite),
    cost: total(({ cost }) => fieldsOf(cost).total),
  }
}
