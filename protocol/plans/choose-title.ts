import { parsePlan } from '../review/plan-document.ts'
import type { PlanPayload } from './payload.ts'
import { sectionName } from './plain-title.ts'
import type { PlanFile } from './plan-file.ts'
import { searchedLength, textOf, titleOf } from './title.ts'

export function toPayload(file: PlanFile, planId: string, fallbackTitle: string): PlanPayload {
  return { planId, title: chooseTitle(file, fallbackTitle), ...file }
}

/** The title of a file that is being shared. */
export function chooseTitle({ metadata, body }: Pick<PlanPayload, 'metadata' | 'body'>, fileName: string): string {
  const title = [metadata.summary, metadata.title, titleHeading(body), fileName].map(textOf).find(Boolean)
  return titleOf({ title: title ?? 'Untitled Plan', metadata, body })
}

/** The first top-level heading. A lower one counts only if it stands above all the others. */
function titleHeading(body: string): string | undefined {
  const [first, ...others] = parsePlan(body.slice(0, searchedLength)).headings
  if (!first) return undefined
  const isAboveOthers = others.every(({ level }) => level > first.level)
  const heading = isAboveOthers ? first : [first, ...others].find(({ level }) => level === 1)
  return heading && !sectionName.test(heading.text) ? heading.text.replace(/\s+/g, ' ') : undefined
}
