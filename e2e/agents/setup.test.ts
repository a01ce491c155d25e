import { execSync } from 'node:child_process'
import {
  chmodSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  statSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs'
import { dirname, join } from 'node:path'
import { expect, test } from 'vitest'
import { tempFolder } from '../support/cleanup.ts'
import { bin, createLaptop } from '../support/processes.ts'

function laptopWith(files, env) {
  const laptop = createLaptop(env)
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(laptop.home, path)), { recursive: true })
    writeFileSync(join(laptop.home, path), text)
  }
  return { ...laptop, files: () => filesIn(laptop.home) }
}

function filesIn(folder) {
  const paths = readdirSync(folder, { recursive: true }).filter((path) => statSync(join(folder, path)).isFile())
  return Object.fromEntries(paths.map((path) => [path, readFileSync(join(folder, path), 'utf8')]))
}

test.each([
  [
    'claude',
    '.claude',
    { '.claude.json': '{"apiKey":"hunter2"}', '.claude/settings.json': '\ufeff{\r\n\t"a": 1\r\n}' },
  ],
  ['codex', '.codex', { '.codex/config.toml': '# Mine\r\ntoken = "hunter2"\r\n' }],
  ['pi', '.pi/agent', { '.pi/agent/mcp.json': '{\n  "mcpServers": { "other": { "token": "hunter2" } }\n}\n' }],
])('setup %s shows its change first, can be repeated, and is undone to the byte', async (agent, folder, before) => {
  const { run, json, files } = laptopWith(before)
  const shown = await run('setup', agent)
  expect(shown.code).toBe(1)
  expect(shown.stderr).toMatch(/Add the MCP server to .*Add the skill to .*add --yes/s)
  expect(shown.stderr).not.toContain('hunter2')
  expect(files()).toEqual(before)

  await json('setup', agent, '--yes')
  const installed = files()
  expect(installed[Object.keys(before)[0]]).toContain(bin)
  expect(installed[`${folder}/skills/planhouse/SKILL.md`]).toMatch(/^---\nname: planhouse\n/)
  expect(await json('setup', agent)).toEqual({ agent, installed: true, changed: [] })
  expect(files()).toEqual(installed)

  await json('setup', agent, '--remove', '--yes')
  expect(files()).toEqual(before)
})

test("setup follows the agent's own variable, and the hook's command runs in a shell with no PATH", async () => {
  const folder = tempFolder()
  const { json, files, home } = laptopWith({}, { CLAUDE_CONFIG_DIR: folder, PLANHOUSE_HOME: `${tempFolder()}/it's` })
  await json('setup', 'claude', '--yes', '--server', 'http://127.0.0.1:1')
  expect(files()).toEqual({})
  const { command } = JSON.parse(filesIn(folder)['settings.json']).hooks.PermissionRequest[0].hooks[0]
  expect(execSync(`${command} --help`, { env: { HOME: home }, encoding: 'utf8' })).toContain('planhouse hook')
  await json('setup', 'claude', '--remove', '--yes')
  expect(filesIn(folder)).toEqual({})
})

test('if one file is broken, none is changed', async () => {
  const before = { '.claude/settings.json': '{\n"model": \n' }
  const { run, files } = laptopWith(before)
  expect(await run('setup', 'claude', '--yes')).toMatchObject({
    code: 1,
    stderr: expect.stringContaining('settings.json, line 3'),
  })
  expect(files()).toEqual(before)
})

test("a link into dotfiles, a file's mode and a skill of the user's own stay", async () => {
  const before = { 'dotfiles/codex.toml': 'model = "o"\n', '.codex/skills/planhouse/SKILL.md': 'Mine' }
  const { json, files, home } = laptopWith(before)
  const link = join(home, '.codex/config.toml')
  symlinkSync(join(home, 'dotfiles/codex.toml'), link)
  chmodSync(link, 0o640)
  expect((await json('setup', 'codex', '--yes')).changed).toEqual([link])
  expect([lstatSync(link).isSymbolicLink(), statSync(link).mode & 0o777]).toEqual([true, 0o640])
  await json('setup', 'codex', '--remove', '--yes')
  expect(files()).toMatchObject(before)
})
