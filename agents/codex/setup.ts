import { join } from 'node:path'
import { isDeepStrictEqual } from 'node:util'
import { parse, stringify, TomlError } from 'smol-toml'
import { Failure } from '../../protocol/errors.ts'
import type { AgentSetup, Installation, SetupEdit } from '../setup/edit.ts'
import { skillIn } from '../setup/skill.ts'
import { codexHome } from './home.ts'

type Table = Record<string, unknown>

// Codex passes a server only HOME, PATH and a few more, unless the others are named.
const passedOn = [
  'NODE_EXTRA_CA_CERTS',
  'HTTPS_PROXY',
  'HTTP_PROXY',
  'NO_PROXY',
  'https_proxy',
  'http_proxy',
  'no_proxy',
]

export const codexSetup: AgentSetup = (installation, env) => [
  mcpServerIn(join(codexHome(env), 'config.toml'), installation),
  skillIn(codexHome(env)),
]

function mcpServerIn(path: string, { command: [node, bin], options, env }: Installation): SetupEdit {
  const entryOver = (earlier: Table = {}): Table => ({
    env_vars: passedOn,
    ...earlier,
    command: node,
    args: [bin, 'mcp', ...options],
    ...(Object.keys(env).length > 0 && { env: { ...(earlier.env as Table), ...env } }),
  })
  return {
    path,
    part: 'the MCP server',
    shown: tableText(entryOver()).trimEnd(),
    add: (text) => withEntry(path, text, entryOver(read(path, text).entry)),
    remove: (text) => withEntry(path, text, undefined),
  }
}

const tableText = (entry: Table): string => stringify({ mcp_servers: { planhouse: entry } })

/** TOML libraries drop comments when they write, so this edits lines, and parses the result to prove it right. */
function withEntry(path: string, text: string, entry: Table | undefined): string {
  const before = read(path, text)
  if (isDeepStrictEqual(before.entry, entry)) return text
  const rest = withoutOwnTables(text)
  const edited = entry ? `${rest}${rest && !rest.endsWith('\n') ? '\n' : ''}${rest && '\n'}${tableText(entry)}` : rest
  try {
    if (isDeepStrictEqual(read(path, edited), { others: before.others, entry })) return edited
  } catch {
    // The file was sound before, so the edit has broken it.
  }
  throw new Failure(
    'bad_config',
    `${path} declares MCP servers in a form that cannot be edited safely. Write each as a table, [mcp_servers.NAME].`,
  )
}

/** Drops each of Planhouse's tables with the blank line above it. Comments after a table belong to the next one. */
function withoutOwnTables(text: string): string {
  const header = /^[ \t]*\[\s*["']?mcp_servers["']?\s*\.\s*["']?planhouse["']?\s*[.\]]/
  const isSetting = (line: string): boolean => !/^\s*(?:#|$)/.test(line)
  return text.split(/^(?=[ \t]*\[)/m).reduce((kept, table) => {
    if (!header.test(table)) return kept + table
    const lines = table.split(/^/m)
    const below = lines.slice(lines.findLastIndex(isSetting) + 1).join('')
    return kept ? kept.replace(/(?<=\n)\n$/, '') + below : below.trimStart()
  }, '')
}

function read(path: string, text: string): { entry: Table | undefined; others: unknown } {
  try {
    // The clone gives the parser's tables a prototype, so that they compare equal to plain objects.
    const { mcp_servers, ...settings } = structuredClone(parse(text, { integersAsBigInt: 'asNeeded' }))
    const { planhouse, ...servers } = (mcp_servers ?? {}) as Record<string, Table>
    return { entry: planhouse, others: { settings, servers } }
  } catch (error) {
    if (!(error instanceof TomlError)) throw error
    // The rest of the parser's message quotes the file, which may hold credentials.
    throw new Failure('bad_config', `${path}, line ${error.line}: ${error.message.split('\n')[0]}.`)
  }
}
