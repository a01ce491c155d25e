import { type Heading, parseDocument } from '../review/document.ts'
import type { PlanPayload } from './payload.ts'

const maxTitleLength = 100
// A title is near the top, and parsing a whole large Plan for it would be slow.
const searchedLength = 10_000

/** The title to show. wld sends its `summary` as the title even if that is a paragraph; a heading then stands in. */
export function titleOf({ title, metadata, body }: Omit<PlanPayload, 'planId'>): string {
  if (!isParagraph(title.trim())) return title
  return textOf(metadata.title) ?? textOf(headingsOf(body).find(({ level }) => level === 1)?.text) ?? title
}

/** The title of a file that is being shared. */
export function chooseTitle({ metadata, body }: Pick<PlanPayload, 'metadata' | 'body'>, fileName: string): string {
  const headings = headingsOf(body)
  const heading = headings.find(({ level }) => level === 1) ?? headings[0]
  const title = [metadata.summary, metadata.title, heading?.text, fileName].map(textOf).find(Boolean)
  return titleOf({ title: title ?? 'Untitled Plan', metadata, body })
}

function isParagraph(text: string): boolean {
  return text.length > maxTitleLength || /\n|[.!?] +\p{Lu}|。|\.$/u.test(text)
}

function headingsOf(body: string): Heading[] {
  return parseDocument(body.slice(0, searchedLength)).headings
}

function textOf(value: unknown): string | undefined {
  return (typeof value === 'string' && value.trim()) || undefined
}
