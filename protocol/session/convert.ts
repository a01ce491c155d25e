import { Content, type Included, type Redactor } from './content.ts'
import { type Fields, fieldsOf, listOf, timeOf } from './fields.ts'
import type { Header, Session } from './model.ts'
import { totalsOf } from './totals.ts'
import { Transcript } from './transcript.ts'

/** What is shown of a version 1 export. */
export function toSession(document: Fields, redactor: Redactor, included: Included = {}): Session {
  const content = new Content(redactor, included)
  const transcript = new Transcript(content)
  const segments = listOf(document.segments)
  const entries = segments.map((segment) => listOf(segment.entries))
  for (const [index, each] of entries.entries()) transcript.addSegment(each, index)

  const session = fieldsOf(document.session)
  const header: Header = {
    name: content.line(session.name) || 'Untitled Session',
    project: content.line(session.cwd),
    createdAt: timeOf(session.createdAt),
    updatedAt: timeOf(session.updatedAt),
    segments: segments.map(({ label }, index) => ({
      label: content.line(label) || `Segment ${index + 1}`,
    })),
    artifacts: listOf(document.artifacts).map(({ kind, title, path }) => ({
      kind: content.line(kind),
      title: content.line(title),
      path: content.text(path),
    })),
    plans: listOf(document.planAssociations).map(({ planName, purpose }) => ({
      name: content.line(planName),
      purpose: content.line(purpose),
    })),
    totals: totalsOf(entries.flat()),
    redacted: { ...redactor.redacted },
    leftOut: content.leftOut,
  }
  return { header, items: transcript.items }
}
