import { execFileSync } from 'node:child_process'
import { existsSync, mkdirSync, realpathSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { createLaptop } from '../support/processes.ts'
import { onTerminal } from '../support/terminal.ts'
import { givenTeam } from './team.ts'
import { claudeResponse, piSession, rememberSampleCheckouts, samples, writeIn } from './transcripts.ts'

const team = await givenTeam()
let people = 0

async function givenLaptop(env) {
  const person = `Person ${++people}`
  const laptop = await team.connectLaptop(person, env)
  const home = realpathSync(laptop.home)
  const work = (folder, tokens, file = 'run-1') => {
    const line = claudeResponse({ cwd: join(home, folder), usage: { input_tokens: tokens } })
    writeIn(home, `.claude/projects/any/${file}.jsonl`, [line], 'a')
  }
  const sent = async () => {
    const { repositories } = await team.report('--person', person)
    return Object.fromEntries(repositories.map(({ name, tokens }) => [name, tokens.value]))
  }
  return { ...laptop, home, work, sent }
}

test('an earlier choice, --all and a running collector cover only wld until another source is named', async () => {
  const laptop = await givenLaptop()
  laptop.journalWith(1)
  laptop.work('shop', 20)
  writeIn(laptop.home, '.pi/agent/sessions/a/t_run-1.jsonl', piSession({ cwd: join(laptop.home, 'shop') }, 300))
  const dryRun = await laptop.run('collect', '--dry-run', '--all')
  expect(dryRun.stdout).not.toContain('transcript')
  expect(dryRun.stderr).toContain('--all --source claude,pi')
  const following = laptop.start('collect', '--all')
  await expect.poll(laptop.sent).toEqual({ shop: 1 })

  expect(await laptop.json('collect', 'select', 'shop', '--source', 'claude')).toEqual(['shop'])
  await expect.poll(laptop.sent).toEqual({ shop: 21 })
  laptop.work('shop', 4000, 'a-new-run/subagents/agent-1')
  laptop.work('diary', 50_000)
  await expect.poll(laptop.sent).toEqual({ shop: 4021 })
  expect((await following.stop()).code).toBe(0)

  expect((await laptop.run('collect', 'forget', 'shop', '--yes')).stderr).toContain('shop, shop (claude)')
  await laptop.json('collect', 'forget', 'shop', '--source', 'claude', '--yes')
  expect(await laptop.sent()).toEqual({ shop: 1 })
})

test("consent follows each line's checkout, worktrees join theirs, and a later choice reads its past", async () => {
  const laptop = await givenLaptop()
  const git = (...args) =>
    execFileSync('git', args, { cwd: laptop.home, env: { PATH: process.env.PATH, HOME: laptop.home }, stdio: 'ignore' })
  git('init', 'work/shop')
  git(
    '-C',
    'work/shop',
    '-c',
    'user.name=A',
    '-c',
    'user.email=a@example.com',
    'commit',
    '--allow-empty',
    '-m',
    'Start',
  )
  git('-C', 'work/shop', 'worktree', 'add', '../../fix')
  mkdirSync(join(laptop.home, 'fix/src'))
  laptop.work('work/shop/deleted', 1)
  laptop.work('work-diary', 20)
  laptop.work('fix/src', 300)
  laptop.journalWith(7, { name: 'elsewhere' })
  await laptop.json('collect', 'select', '--under', join(laptop.home, 'work'), '--source', 'all')
  expect((await laptop.json('collect', '--once')).unselected).toBe(2)
  expect(await laptop.sent()).toEqual({ shop: 301 })

  rmSync(join(laptop.home, 'fix'), { recursive: true })
  laptop.work('fix/docs', 4000)
  laptop.work('work/api', 5)
  laptop.work('work/private', 60)
  await laptop.json('collect', 'select', '--remove', 'private')
  await laptop.json('collect', 'select', join(laptop.home, 'work-diary'))
  expect((await laptop.json('collect', 'status', '--source', 'claude')).projects).toMatchObject([
    { name: 'work-diary', selected: true, state: 'waiting' },
    { name: 'api', selected: true, state: 'waiting' },
    { name: 'private', selected: false },
    { name: 'shop', selected: true, state: 'waiting' },
  ])
  await laptop.json('collect', '--once')
  expect(await laptop.sent()).toEqual({ shop: 4301, api: 5, 'work-diary': 20 })
  expect(await laptop.json('collect', 'select', '--remove', '--under', join(laptop.home, 'work'))).toEqual([
    'work-diary',
  ])
})

test('on a terminal it shows what it found, by checkout and source', async () => {
  const laptop = await givenLaptop()
  laptop.work('shop', 20)
  laptop.work('api', 1)
  const asking = onTerminal(laptop, 'collect --once')
  await asking.after('shop (claude)', ' \r')
  expect((await asking.done).shown).toContain('api (claude)  1 row sent')
  expect(await laptop.sent()).toEqual({ api: 1 })
})

test('no text leaves but ids and the names of models, tools and the checkout', async () => {
  const laptop = createLaptop()
  const allowed = /^(?:type|role|timestamp|cwd|model|modelId|provider|name|id|uuid|\w+_id|\w+Id)$/
  const marked = (line) =>
    JSON.parse(line, (key, value) => {
      if (key === 'cwd' && typeof value === 'string') return value.replace('/home/dev', '/MARKER')
      return typeof value === 'string' && !allowed.test(key) ? `MARKER${value}` : value
    })
  for (const { path, bytes } of samples.filter((it) => /\.(?:jsonl|record)$/.test(it.path))) {
    writeIn(
      laptop.home,
      path.replace('rollout', 'MARKER').replace('home-dev', 'MARKER'),
      String(bytes).trim().split('\n').map(marked),
    )
  }
  const misnamed = claudeResponse({
    cwd: 'C:\\MARKER\\shop',
    sessionId: '/MARKER',
    content: [{ type: 'tool_use', id: 'MARKER', name: 'cat MARKER' }],
  })
  misnamed.message.model = '/MARKER/model.gguf'
  writeIn(laptop.home, '.claude/projects/a/b.jsonl', [misnamed])

  const { stdout, code } = await laptop.run('collect', '--dry-run', '--all', '--source', 'all')
  const uploads = stdout
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line).body)
    .filter(({ rows }) => rows)
  expect(code).toBe(0)
  expect(new Set(uploads.map(({ source }) => source))).toEqual(new Set(['claude', 'codex', 'pi']))
  expect(uploads.flatMap(({ rows }) => rows).length).toBeGreaterThan(80)
  expect(stdout).not.toMatch(/MARKER|PAYMENT|planhouse-test|example\.com/)
  expect(existsSync(laptop.env.PLANHOUSE_HOME)).toBe(false)
})

test("each agent's own variable moves its folder, and a file that cannot be read is named", async () => {
  const { home } = createLaptop()
  const laptop = await givenLaptop({
    CLAUDE_CONFIG_DIR: `${home}/.claude`,
    CODEX_HOME: `${home}/.codex`,
    PI_CODING_AGENT_DIR: `${home}/.pi/agent`,
  })
  await rememberSampleCheckouts(join(laptop.env.PLANHOUSE_HOME, 'collector'))
  for (const { path, bytes } of samples) writeIn(home, path, bytes)
  const utf16 = writeIn(
    home,
    '.claude/projects/a/b.jsonl',
    Buffer.from(`${JSON.stringify(claudeResponse())}\n`, 'utf16le'),
  )
  const { stdout, stderr, code } = await laptop.run(
    'collect',
    '--once',
    '--all',
    '--source',
    'claude,codex,pi',
    '--json',
  )
  expect(JSON.parse(stdout).projects.map(({ name, source }) => `${source} ${name}`)).toEqual(
    ['claude', 'codex', 'pi'].flatMap((source) => [`${source} ledger-api`, `${source} shopfront`]),
  )
  expect({ code, stderr }).toEqual({ code: 1, stderr: expect.stringContaining(`${utf16}: it must be UTF-8`) })
  expect((await laptop.run('collect', '--once', '--source', 'cursor')).stderr).toContain('Choose from: wld, claude')
})
