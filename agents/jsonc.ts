import { readFileSync } from 'node:fs'
import { type ParseError, parse, parseTree, printParseErrorCode } from 'jsonc-parser'
import { Failure, hasCode, messageOf } from '../protocol/errors.ts'

/** Reads an object from JSON with comments and trailing commas. Undefined if there is no such file. */
export function readJsonc(path: string): Record<string, unknown> | undefined {
  let text: string
  try {
    text = new TextDecoder().decode(readFileSync(path))
  } catch (error) {
    if (hasCode(error, 'ENOENT', 'ENOTDIR')) return undefined
    const cause = hasCode(error, 'EACCES')
      ? `it or its folder is closed to uid ${process.getuid?.()}. Run as their owner, or give them to this uid with chown.`
      : messageOf(error)
    throw new Failure('bad_config', `Cannot read ${path}: ${cause}`)
  }
  return parseJsonc(text, path)
}

/** `path` names the text's file in errors. */
export function parseJsonc(text: string, path: string): Record<string, unknown> {
  const errors: ParseError[] = []
  const value: unknown = parse(text, errors, { allowTrailingComma: true, allowEmptyContent: true }) ?? {}
  const placeOf = (offset: number): string => `${path}, line ${text.slice(0, offset).split(/\r\n?|\n/).length}`
  const [error] = errors
  if (error) {
    const cause = printParseErrorCode(error.error)
      .replace(/\B[A-Z]/g, ' $&')
      .toLowerCase()
    throw new Failure('bad_config', `${placeOf(error.offset)}: ${cause}. The file must be JSON, saved as UTF-8.`)
  }
  if (typeof value !== 'object' || Array.isArray(value)) {
    throw new Failure('bad_config', `${path} must hold one object: { "key": value }.`)
  }
  const seen = new Set<unknown>()
  for (const { children: [key] = [], offset } of parseTree(text)?.children ?? []) {
    if (seen.has(key?.value))
      throw new Failure('bad_config', `${placeOf(offset)}: "${key?.value}" is given twice. Keep one.`)
    seen.add(key?.value)
  }
  return value as Record<string, unknown>
}
