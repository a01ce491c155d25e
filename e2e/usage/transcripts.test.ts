import { renameSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { blocksAfter } from '../../db/usage/rows.ts'
import { digest } from '../../protocol/hashes.ts'
import { RowPacker } from '../../protocol/usage/packed-rows.ts'
import { claudeResponse, expected, givenLaptop, piSession, samples, tableOf } from '../collector/transcripts.ts'
import { startTeam } from './team.ts'

const connect = async (team, person = 'Ada') =>
  givenLaptop(fetch, { server: team.url, token: (await team.connect(person)).token })
const transcript = '.claude/projects/-home-dev-shopfront/run-1.jsonl'
const samplePeriod = { start: '2027-01-01', end: '2027-01-05' }

/** The last revision of each stored row. */
async function storedRows(team) {
  const rows = []
  for (const { generation, source, name } of await team.sql`select generation, source, name from projects`) {
    const blocks = await team.sql.begin((tx) => blocksAfter(tx, generation, 0, 100_000))
    rows.push(...blocks.flatMap((block) => block.rows.map((row) => ({ ...row, agent: source, project: name }))))
  }
  const keyOf = ({ eventId, revision = 0 }) => `${eventId} ${revision}`
  const retracted = new Set(rows.filter((row) => row.isRetraction).map(keyOf))
  return rows.filter((row) => !retracted.has(keyOf(row)))
}

async function expectSamples(team) {
  expect(tableOf((await storedRows(team)).filter(({ event }) => event === 'model_usage'))).toEqual(expected.rows)
  const sources = new Map((await team.sql`select id, source from projects`).map(({ id, source }) => [id, source]))
  const reported = []
  for (const [day, end] of [
    ['2027-01-02', '2027-01-03'],
    ['2027-01-03', '2027-01-04'],
  ]) {
    for (const [id, { name, models }] of Object.entries((await team.owner.report({ start: day, end })).projects)) {
      for (const [model, { tokens }] of Object.entries(models)) {
        reported.push(`${sources.get(id)} ${day} ${model.split('/')[1]} ${name} ${tokens.value}`)
      }
    }
  }
  const lineOf = (it) =>
    `${it.agent} ${it.day} ${it.model} ${it.project} ${it.input + it.output + it.cacheRead + it.cacheWrite}`
  expect(reported.sort()).toEqual(expected.rows.map(lineOf))
  const { total, repositories } = await team.owner.report(samplePeriod)
  expect(repositories.map(({ name, projectIds }) => [name, projectIds.length]).sort()).toEqual([
    ['ledger-api', 3],
    ['shopfront', 3],
  ])
  expect(total.totals.activeDays).toBe(2)
  expect(total.extras.tools).toMatchObject({
    Bash: { error: 2, success: 2 },
    bash: { error: 1 },
    exec: { error: 1, success: 3 },
    exec_command: { error: 1, success: 2 },
    spawn_agent: { success: 2 },
  })
  expect(JSON.stringify(total.extras.tools)).not.toContain('unfinished')
}

async function givenSampleTeam() {
  const team = await startTeam()
  team.time = Date.parse('2027-01-06T12:00:00Z')
  team.owner = await team.signIn()
  return team
}

test('the samples count once: whole, after a lost state, from a second laptop and from another person', async () => {
  const team = await givenSampleTeam()
  const laptops = [await connect(team), await connect(team), await connect(team, 'Ben')]
  for (const laptop of laptops) {
    for (const { path, bytes } of samples) laptop.write(path, bytes)
    await laptop.collect()
    await laptop.loseState()
    await laptop.collect()
    await expectSamples(team)
  }
  const { people, total } = await team.owner.report(samplePeriod)
  expect(people.map(({ name }) => name)).toEqual(['Ada'])
  expect(total.coverage.gapDays).toEqual({})
  expect(laptops[1].progress.map(({ counts }) => counts.added)).toEqual(Array(12).fill(0))
})

test('the samples give the same report, however they are cut and in whichever order they arrive', async () => {
  const cut = fc.record({ sample: fc.constantFrom(...samples), share: fc.double({ min: 0, max: 1, noNaN: true }) })
  const order = fc.shuffledSubarray(samples, { minLength: samples.length })
  const property = fc.asyncProperty(fc.array(cut, { minLength: 25, maxLength: 25 }), order, async (cuts, files) => {
    const team = await givenSampleTeam()
    const laptop = await connect(team)
    for (const { sample, share } of [...cuts, ...files.map((sample) => ({ sample, share: 1 }))]) {
      laptop.write(sample.path, sample.bytes.subarray(0, Math.round(share * sample.bytes.length)))
      await laptop.collect()
    }
    await expectSamples(team)
  })
  await fc.assert(property, { numRuns: 2, endOnFailure: true })
})

test('only the person who first sent a request can raise it, and nobody can lower it', async () => {
  const team = await startTeam()
  const [ada, adasOther, ben] = [await connect(team), await connect(team), await connect(team, 'Ben')]
  const send = async (laptop, usage) => {
    laptop.write(transcript, [claudeResponse({ id: 'msg_same', usage })], 'a')
    await laptop.collect()
    return team.owner.tokens()
  }
  expect(await send(ada, { input_tokens: 100, output_tokens: 1 })).toBe(101)
  expect(await send(ada, { input_tokens: 100, output_tokens: 20 })).toBe(120)
  expect(await send(ben, { input_tokens: 9000, output_tokens: 9000 })).toBe(120)
  expect(await send(adasOther, { input_tokens: 1, output_tokens: 30 })).toBe(130)
  expect((await team.owner.report()).devices).toHaveLength(1)
  const decided = await team.sql`select details from decisions where kind = 'project_history_added'`
  expect(decided).toMatchObject([{ details: { source: 'claude' } }])
  expect(await team.sql`select rows from projects`).toEqual([{ rows: 1 }])

  await team.sql`update projects set sums_version = 'outdated'`
  expect(await team.owner.tokens()).toBe(130)
})

test('two people who send the same transcripts at once count once', async () => {
  const team = await startTeam()
  const lines = Array.from({ length: 300 }, () => claudeResponse())
  const laptops = [await connect(team), await connect(team, 'Ben')]
  laptops.forEach(
    (laptop, index) =>
      void laptop.write(
        transcript,
        lines.map((line) => ({ ...line, cwd: `/home/${index}/shop` })),
      ),
  )
  await Promise.all(laptops.map((laptop) => laptop.collect()))
  expect(await team.owner.tokens()).toBe(300)
})

test('a request that came from a fork in another checkout moves to its own when the original arrives', async () => {
  const team = await startTeam()
  const laptop = await connect(team)
  const fork = {
    id: 'run-2',
    timestamp: '2026-11-02T00:00:00.000Z',
    cwd: '/home/dev/ledger-api',
    parentSession: '/x/t_run-1.jsonl',
  }
  laptop.write('.pi/agent/sessions/b/t_run-2.jsonl', piSession(fork, 7))
  await laptop.collect()
  laptop.write('.pi/agent/sessions/a/t_run-1.jsonl', piSession({}, 7))
  await laptop.collect()
  expect((await team.owner.report()).repositories.map(({ name, tokens }) => [name, tokens.value])).toEqual([
    ['shopfront', 7],
    ['ledger-api', 0],
  ])
  expect(await storedRows(team)).toMatchObject([{ runId: 'run-1', project: 'shopfront' }])
})

test('a file that Pi converts, and so gives ids, counts once', async () => {
  const team = await startTeam()
  const laptop = await connect(team)
  const [header, entry] = piSession({}, 7)
  for (const id of [undefined, entry.id]) {
    laptop.write('.pi/agent/sessions/a/t_run-1.jsonl', [header, { ...entry, id }])
    await laptop.collect()
    expect(await team.owner.tokens()).toBe(7)
  }
})

test('what an agent moves or deletes stays in the report, and what is cleared never comes back', async () => {
  const team = await startTeam()
  const laptop = await connect(team)
  const file = laptop.write(transcript, [claudeResponse({ id: 'msg_old' })])
  await laptop.collect()
  renameSync(file, `${file}.jsonl`)
  await laptop.collect()
  rmSync(join(laptop.home, '.claude'), { recursive: true })
  await laptop.collect()
  const { projects, total } = await team.owner.report({ end: '2026-11-10' })
  expect([total.totals.tokens.value, total.coverage.gapDays]).toEqual([1, {}])

  await team.owner.post('/projects/clear', { projectIds: Object.keys(projects) })
  const timestamp = new Date().toISOString()
  team.time = Date.now()
  team.owner = await team.signIn()
  laptop.write(transcript, [
    claudeResponse({ id: 'msg_old', usage: { input_tokens: 50 }, timestamp }),
    claudeResponse(),
    claudeResponse({ timestamp, usage: { input_tokens: 300 } }),
  ])
  await laptop.collect()
  expect(await team.owner.tokens({ end: '2036-01-01' })).toBe(300)
})

test('a server that has lost rows gets them again', async () => {
  const team = await startTeam()
  const laptop = await connect(team)
  laptop.write(transcript, [claudeResponse()])
  await laptop.collect()
  for (const added of [[], [claudeResponse()]]) {
    await team.sql`truncate history_cursors, usage_revisions, usage_blocks, usage_sums`
    laptop.write(transcript, added, 'a')
    await laptop.collect()
    expect(await team.owner.tokens()).toBe(1 + added.length)
  }
})

test('a server that keeps losing rows is reported, and not sent them without end', async () => {
  let uploads = 0
  // It says that it has the first upload, and nothing after each later one.
  const laptop = await givenLaptop(async () => {
    if (++uploads > 20) throw new Error('The collector does not stop.')
    return Response.json({ throughLine: uploads % 2 ? 5000 : 0, added: 0, refused: 0 })
  })
  laptop.write(
    transcript,
    Array.from({ length: 5001 }, () => claudeResponse()),
  )
  await expect(laptop.collect()).rejects.toMatchObject({ code: 'unavailable' })
})

test('checkouts that are sent side by side are all selected, and a request that several have counts once', async () => {
  const team = await startTeam()
  const laptop = await connect(team)
  for (const name of ['a', 'b', 'c', 'd']) {
    const lines = ['shared', name].map((id) => claudeResponse({ id, cwd: `/home/dev/${name}` }))
    laptop.write(`.claude/projects/${name}/run.jsonl`, lines)
  }
  const { results, unselected } = await laptop.collect()
  expect([results.length, unselected.length, await team.owner.tokens()]).toEqual([4, 0, 5])
})

test('a damaged line marks its day, and a link to a Plan is stored once', async () => {
  const team = await startTeam()
  const laptop = await connect(team)
  laptop.write(transcript, `{"type":"assistant","mess\n${JSON.stringify(claudeResponse())}\n`)
  laptop.planRuns = [{ source: 'claude', sessionId: 'run-1', planId: 'plan-1', spaceId: 'space-1' }]
  await laptop.collect()
  await laptop.loseState()
  await laptop.collect()
  const { coverage } = (await team.owner.report({ end: '2026-11-10' })).total
  expect(coverage).toMatchObject({ damagedLines: 1, gapDays: { incomplete: 1 } })
  const links = (await storedRows(team)).filter(({ event }) => event === 'plan_linked')
  expect(links).toMatchObject([{ runId: 'run-1', planId: 'plan-1', spaceId: 'space-1', project: 'shopfront' }])
})

test("a status about one source leaves the others' journals as they were", async () => {
  const team = await startTeam()
  const laptop = await connect(team)
  laptop.write(transcript, [claudeResponse()])
  await laptop.collect()
  await laptop.collect({ sources: laptop.open().slice(1) })
  expect(await team.sql`select source, is_selected from journals`).toEqual([{ source: 'claude', isSelected: true }])
})

test("the server refuses a retraction, a revision, a malformed id and another source's rows", async () => {
  const team = await startTeam()
  const device = await team.connect('Ada')
  const request = {
    v: 'transcript',
    event: 'model_usage',
    ts: '2026-11-01T12:00:00.000Z',
    eventId: 'a'.repeat(32),
    inputTokens: 1,
  }
  const upload = (source, ...changes) => {
    const packer = new RowPacker()
    changes.forEach((change, index) => void packer.add({ ...request, ...change }, index + 1))
    const journal = { source, name: 'shop', folder: digest('shop'), history: digest('shop') }
    return device.upload({ ...journal, afterLine: 0, throughLine: changes.length, damaged: [], ...packer.packed })
  }
  expect(await upload(undefined, {})).toMatchObject({ added: 0, refused: 1 })
  const bad = [{ isRetraction: true }, { revision: 1 }, { eventId: 'x' }, { formerId: 'x' }, { v: 2 }]
  expect(await upload('claude', {}, ...bad)).toMatchObject({ added: 1, refused: 5 })
  await expect(upload('codex', {})).rejects.toMatchObject({ code: 'bad_request' })
})
