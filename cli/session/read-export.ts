import { isUtf8 } from 'node:buffer'
import { readWholeFile } from '../../client/read-file.ts'
import { Failure } from '../../protocol/errors.ts'
import { outline } from '../../protocol/json-outline.ts'
import { type Fields, fieldsOf, isFields } from '../../protocol/session/fields.ts'
import { formatBytes } from '../../protocol/sizes.ts'

/** Even if nothing in it compresses, a file of this size fits the default quota of a space. */
export const maxExportBytes = 128 * 1024 * 1024
// A real export of that size has a fifth as many. Each takes far more memory than its bytes in the file.
const maxValues = 10_000_000

const exportAgain = 'In wld, run: /export out.json'

export async function readExport(path: string): Promise<Fields> {
  const limit = `A Session may have ${formatBytes(maxExportBytes)}.`
  return parseExport(await readWholeFile(path, { kind: 'Session export', maxBytes: maxExportBytes, limit }), path)
}

export function parseExport(bytes: Uint8Array, name: string): Fields {
  const refusal = (code: string, cause: string, advice = exportAgain): Failure =>
    new Failure(code, `${name} ${cause}. ${advice}`)
  const text = decode(bytes)?.trim()
  if (text === undefined) throw refusal('not_text', 'is binary, or text in another encoding than UTF-8')
  if (!text) throw refusal('cut_off', 'is empty')
  if (text.startsWith('<')) throw refusal('html_export', 'is HTML, which wld writes unless the name ends in .json')
  if (!/^[[{]/.test(text)) {
    throw refusal('not_an_export', 'is not JSON', `To share Markdown, use "planhouse share". ${exportAgain}`)
  }

  // The parser's own message would quote the file, secrets and all.
  const { values, documents, isOpen } = outline(text)
  if (values > maxValues)
    throw refusal('too_large', `has over ${maxValues.toLocaleString('en')} values`, 'That is too many to read.')
  if (documents > 1) throw refusal('not_an_export', 'holds more than one JSON document, as a raw transcript does')
  if (isOpen) throw refusal('cut_off', 'is cut off: it ends before its JSON does')
  let document: Fields
  try {
    document = fieldsOf(JSON.parse(text))
  } catch (error) {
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

function decode(bytes: Uint8Array): string | undefined {
  // Several times faster than a stream, and its text takes half the memory if it is ASCII.
  if (isUtf8(bytes)) return new TextDecoder().decode(bytes)
  // Windows PowerShell saves UTF-16, with a BOM.
  const encoding = bytes[0] === 0xff && bytes[1] === 0xfe ? 'utf-16le' : 'utf-8'
  try {
    // As a stream, so that a file which ends inside a character counts as cut off.
    return new TextDecoder(encoding, { fatal: true }).decode(bytes, { stream: true })
  } catch {
    return undefined
  }
}
