import { type Heading, parseDocument } from '../review/document.ts'
import type { PlanPayload } from './payload.ts'

const maxTitleLength = 100
// A title is near the top, and parsing a whole large Plan for it would be slow.
export const searchedLength = 10_000

/** The title to show. wld sends its `summary` as the title even if that is a paragraph; a heading then stands in. */
export function titleOf({ title, isTitleGiven, metadata, body }: Omit<PlanPayload, 'planId'>): string {
  if (isTitleGiven || !isParagraph(title.trim())) return title
  return textOf(metadata.title) ?? textOf(headingsOf(body).find(({ level }) => level === 1)?.text) ?? title
}

function isParagraph(text: string): boolean {
  return text.length > maxTitleLength || /\n|[.!?] +\p{Lu}|。|\.$/u.test(text)
}

function headingsOf(body: string): Heading[] {
  return parseDocument(body.slice(0, searchedLength)).headings
}

export function textOf(value: unknown): string | undefined {
  return (typeof value === 'string' && value.trim()) || undefined
}
