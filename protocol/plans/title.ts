import { parseDocument } from '../review/document.ts'
import type { PlanPayload } from './payload.ts'

const maxTitleLength = 100
// A title is near the top, and parsing a whole large Plan for it would be slow.
const searchedLength = 10_000

/** The title to show. wld sends its `summary` as the title even if that is a paragraph; a heading then stands in. */
export function titleOf({ title, body }: Pick<PlanPayload, 'title' | 'body'>): string {
  return (isParagraph(title.trim()) && firstHeading(body, 1)) || title
}

function isParagraph(text: string): boolean {
  return text.length > maxTitleLength || /\n|[.!?] +\p{Lu}|。|\.$/u.test(text)
}

/** The text of a Plan's first heading, or of its first at one level. */
export function firstHeading(body: string, level?: number): string | undefined {
  const { headings } = parseDocument(body.slice(0, searchedLength))
  return headings.find((heading) => heading.text.trim() && heading.level === (level ?? heading.level))?.text.trim()
}
