import { parse } from 'smol-toml'
import { expect, test } from 'vitest'
import { codexSetup } from './setup.ts'

const serverAt = (bin, env = {}) =>
  codexSetup({ command: ['/bin/node', bin], options: [], env }, { CODEX_HOME: '/codex' })[0]
const server = serverAt('/planhouse.js', { PLANHOUSE_HOME: '/keys' })

test.each([
  '',
  '# Mine\nmodel = "o" # why\n',
  '[mcp_servers.other]\ncommand = "x"\nargs = [\n  ["a"],\n]\n\n# The end\n',
  'big = 9007199254740993\nwhen = 2030-01-01\n[projects."/a.b"]\ntrust_level = "trusted"\n',
])('removing the server gives back the same characters: %j', (before) => {
  const added = server.add(before)
  expect(added.startsWith(before)).toBe(true)
  expect(parse(added, { integersAsBigInt: true }).mcp_servers.planhouse.args).toEqual(['/planhouse.js', 'mcp'])
  expect(server.add(added)).toBe(added)
  expect(server.remove(added)).toBe(before)
})

test("a new installation keeps the user's keys in the entry, and the tables after it", () => {
  const after = '\n# Colours\n[tui]\ntheme = "dark"\n'
  const added = serverAt('/new.js').add(`[mcp_servers.planhouse]\ncommand = "old"\ntool_timeout_sec = 9\n${after}`)
  expect(added).toContain(after.trimStart())
  expect(parse(added).mcp_servers.planhouse).toMatchObject({ args: ['/new.js', 'mcp'], tool_timeout_sec: 9 })
})

test('servers in an inline table are refused, and a broken file is not quoted', () => {
  expect(() => server.add('mcp_servers = { other = { command = "x" } }\n')).toThrow('cannot be edited safely')
  expect(() => server.add('\ntoken = "hunter2')).toThrow(/^(?!.*hunter2).*config\.toml, line 2/s)
})
