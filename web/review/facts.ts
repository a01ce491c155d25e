import { isWldRecord, type PlanPayload } from '../../protocol/plans/payload.ts'

/** What an agent reads beside the text: the front matter, without what wld keeps there, and invisible words. */
export function factsOf({ metadata, preface = '', body }: PlanPayload): [key: string, value: string][] {
  // An agent reads the comments of the YAML too.
  const values = spell(metadata, 0)
  const comments = preface
    .match(/(?<!\S)#.*[^\s'"\]]/g)
    ?.filter((text) => !values.includes(text))
    .join(' ')
  const invisible = invisibleWords(preface + body)
  const entries = Object.entries(metadata)
    .filter((entry) => !isWldRecord(entry))
    .map(([key, value]): [string, string] => [key, spell(value, 0)])
    // An id is left out and so is an empty key, unless either holds a sentence.
    .filter(([key, value]) => (key === 'planId' ? /\s/.test(value) : value || /\s/.test(key)))
  if (invisible) entries.unshift(['Invisible text', invisible])
  if (comments) entries.push(['YAML comments', comments])
  return entries
}

/** Unicode's tag characters spell ASCII, which models read and no font draws. Their one honest use is in flags. */
function invisibleWords(text: string): string {
  const tags = text.replace(/\u{1f3f4}[\u{e0061}-\u{e007a}]{5}\u{e007f}/gu, '').match(/[\u{e0020}-\u{e007e}]/gu) ?? []
  return tags.map((tag) => String.fromCharCode(tag.charCodeAt(1) & 0x7f)).join('')
}

const maxDepth = 10

function spell(value: unknown, depth: number): string {
  if (value === null || typeof value !== 'object') return String(value ?? '')
  if (depth > maxDepth) return '…'
  const parts = Object.entries(value).map(
    ([key, item]) => (Array.isArray(value) ? '' : `${key}: `) + spell(item, depth + 1),
  )
  return depth > 0 ? `(${parts.join(', ')})` : parts.join(', ')
}
