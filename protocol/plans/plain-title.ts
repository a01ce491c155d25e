// What can be told of a Plan's title without the Markdown parser, which is slow to load.
import type { PlanPayload } from './payload.ts'

/** Templates for RFCs and design documents begin with such a heading, which names a section and not the document. */
export const sectionName =
  /^[\d. ]*((executive )?summary|abstract|introduction|overview|motivation|background|context|purpose|description|problem( statement)?|goals?|status|(table of )?contents|tl;?dr|appendix):?$/i

/** The title that `chooseTitle` would give, if the Plan opens with it in plain words, as most do. */
export function plainTitle({ metadata, body }: Pick<PlanPayload, 'metadata' | 'body'>): string | undefined {
  const heading = /^# ((?: ?[\p{L}\p{N}\p{Pd},.:'"()?]){1,200})\n/u.exec(body)?.[1]?.trim()
  return heading && !metadata.summary && !metadata.title && !sectionName.test(heading) ? heading : undefined
}
