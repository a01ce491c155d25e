import { Failure, type FailureCode } from '../../protocol/errors.ts'
import { outline } from '../../protocol/json-outline.ts'
import { type Fields, fieldsOf, isFields } from '../fields.ts'
import { maxSessionValues } from '../session-limits.ts'

const exportAgain = 'In wld, run: /export out.json'

/** Checks that a text is a version 1 export, and parses it. */
export function parseExport(text: string, name: string): Fields {
  const refusal = (code: FailureCode, cause: string, advice = exportAgain): Failure =>
    new Failure(code, `${name} ${cause}. ${advice}`)
  if (!text) throw refusal('cut_off', 'is empty')
  if (text.startsWith('<')) {
    // Before it had the JSON export, wld wrote HTML whatever the name.
    throw /\.json$/i.test(name)
      ? refusal(
          'html_export',
          'is HTML, which an old wld writes even to a .json file',
          'Upgrade wld to 0.14 or later, and export it again.',
        )
      : refusal('html_export', 'is HTML, which wld writes unless the name ends in .json')
  }
  if (!/^[[{]/.test(text)) throw refusal('not_an_export', 'is not JSON')

  const { values, documents, isOpen } = outline(text)
  if (values > maxSessionValues)
    throw refusal('too_large', `has over ${maxSessionValues.toLocaleString('en')} values`, 'That is too many to read.')
  if (documents > 1)
    throw refusal(
      'not_an_export',
      'has a JSON document on each line, but is no raw transcript of Claude Code, Codex or Pi',
      'To find those, run: planhouse session list',
    )
  if (isOpen) throw refusal('cut_off', 'is cut off: it ends before its JSON does')
  let document: Fields
  try {
    document = fieldsOf(JSON.parse(text))
  } catch (error) {
    // The parser's own message would quote the file, secrets and all.
    const position = Number(/at position (\d+)/.exec(String(error))?.[1])
    const where = position ? ` near line ${text.slice(0, position).split('\n').length}` : ''
    throw refusal('damaged_export', `is damaged: its JSON is not valid${where}`)
  }

  const { format, version, segments } = document
  if (document.header && document.items) {
    throw refusal('not_an_export', 'was written by "planhouse session export"', 'Give the file that it was made from.')
  }
  if (format !== 'runwield.session-export') throw refusal('not_an_export', 'is JSON, but not a Session export')
  if (typeof version === 'number' && version > 1) {
    const advice = 'This Planhouse reads version 1. Upgrade it, then run "planhouse session share" or "export" again.'
    throw refusal('newer_export', `is a Session export of the newer version ${version}`, advice)
  }
  if (version !== 1) throw refusal('damaged_export', 'is damaged: its "version" is not the number 1')
  if (!Array.isArray(segments) || !segments.every((segment) => isFields(segment) && Array.isArray(segment.entries))) {
    throw refusal('damaged_export', 'is damaged: "segments" is not a list of segments with "entries"')
  }
  return document
}
