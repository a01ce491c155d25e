// Changes one value in a JSON file, and no character outside it. jsonc-parser's `modify` would lay out the neighbouring
// lines anew, and breaks a list on one line when it removes the last item.
import { isDeepStrictEqual } from 'node:util'
import { findNodeAtLocation, type JSONPath, type Node, parseTree } from 'jsonc-parser'
import { Failure } from '../../protocol/errors.ts'
import { parseJsonc } from '../jsonc.ts'
import type { Installation, SetupEdit } from './edit.ts'

export function valueAt(file: string, text: string, keys: JSONPath): unknown {
  let value: unknown = parseJsonc(text, file)
  for (const [depth, key] of keys.entries()) {
    if (value === undefined) break
    const wantsList = typeof key === 'number'
    if (typeof value !== 'object' || value === null || Array.isArray(value) !== wantsList) {
      const name = keys.slice(0, depth).join('.')
      throw new Failure('bad_config', `${file}: "${name}" must be ${wantsList ? 'a list' : 'an object'}.`)
    }
    value = (value as Record<string, unknown>)[key]
  }
  return value
}

/** A number as the last key either names an item or is the list's length. Missing objects and lists are made. */
export function withValue(file: string, text: string, keys: JSONPath, value: unknown): string {
  if (isDeepStrictEqual(valueAt(file, text, keys), value)) return text
  const root = parseTree(text)
  if (!root) return withValue(file, `{}\n${text}`, keys, value)
  const step = /^[ \t]+(?=")/m.exec(text)?.[0] ?? (root.children?.length ? '' : '  ')
  const lineBreak = (depth: number): string => step && `\n${step.repeat(depth)}`
  const json = JSON.stringify(value, null, step).replaceAll('\n', lineBreak(keys.length))
  const node = findNodeAtLocation(root, keys)
  if (node) return spliced(text, node.offset, endOf(node), json)

  const [parentKeys, key = ''] = [keys.slice(0, -1), keys.at(-1)]
  const parent = findNodeAtLocation(root, parentKeys)
  const last = parent?.children?.at(-1)
  if (!last) return withValue(file, text, parentKeys, typeof key === 'number' ? [value] : { [key]: value })
  const label = typeof key === 'number' ? '' : `${JSON.stringify(key)}:${step && ' '}`
  return spliced(text, endOf(last), endOf(last), `,${lineBreak(keys.length)}${label}${json}`)
}

/** Also removes each object or list that this leaves empty. */
export function withoutValue(file: string, text: string, keys: JSONPath): string {
  if (valueAt(file, text, keys) === undefined) return text
  const node = findNodeAtLocation(parseTree(text) as Node, keys) as Node
  const entry = node.parent?.type === 'property' ? node.parent : node
  const siblings = entry.parent?.children ?? []
  const [previous, next] = [siblings[siblings.indexOf(entry) - 1], siblings[siblings.indexOf(entry) + 1]]
  if (previous) return spliced(text, endOf(previous), endOf(entry), '')
  if (next) return spliced(text, entry.offset, next.offset, '')
  if (entry.parent) return withoutValue(file, text, keys.slice(0, -1))
  const emptied = spliced(text, entry.offset, endOf(entry), '{}')
  return emptied.trim() === '{}' ? '' : emptied
}

const endOf = ({ offset, length }: Node): number => offset + length

function spliced(text: string, start: number, end: number, replacement: string): string {
  return text.slice(0, start) + replacement + text.slice(end)
}

/** Registers `planhouse mcp` under `mcpServers`. Keys that the user has added to that entry stay. */
export function mcpServerInJson(
  path: string,
  { command: [node, bin], options, env }: Installation,
  extra: object,
): SetupEdit {
  const keys = ['mcpServers', 'planhouse']
  const launch = { command: node, args: [bin, 'mcp', ...options] }
  return {
    path,
    part: 'the MCP server',
    shown: `"mcpServers": ${JSON.stringify({ planhouse: { ...extra, ...launch, env } })}`,
    add(text) {
      const earlierEnv = valueAt(path, text, [...keys, 'env']) as object | undefined
      const earlier = valueAt(path, text, keys) as object | undefined
      return withValue(path, text, keys, { ...extra, ...earlier, ...launch, env: { ...earlierEnv, ...env } })
    },
    remove: (text) => withoutValue(path, text, keys),
  }
}
