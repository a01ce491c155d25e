// Whatever it is given, a reader gives a sound result or a Failure that names the cause.
import { createHash } from 'node:crypto'
import { readFileSync, writeFileSync } from 'node:fs'
import { Readable } from 'node:stream'
import { buffer } from 'node:stream/consumers'
import { gzipSync } from 'node:zlib'
import fc from 'fast-check'
import { expect, test } from 'vitest'
import { parsePlanEvent } from '../../agents/claude/plan-hook.ts'
import { claudeSetup } from '../../agents/claude/setup.ts'
import { codexSetup } from '../../agents/codex/setup.ts'
import { agents } from '../../agents/list.ts'
import { readTranscript } from '../../agents/transcripts/read.ts'
import { wldSecretsIn } from '../../agents/wld/secrets.ts'
import { readBatch } from '../../agents/wld/tail.ts'
import { madeUpFolder } from '../../cli/demo/made-up-folder.ts'
import { listSessions } from '../../client/session/find.ts'
import { parseTranscript, readTranscript as readSessionFile } from '../../client/session/read.ts'
import { redactSession } from '../../client/session/redact.ts'
import { packRows } from '../../collector/transcripts/uploads.ts'
import { checkBackup, encodeBackup } from '../../db/backup/format.ts'
import { createCipher } from '../../protocol/encryption.ts'
import { Failure } from '../../protocol/errors.ts'
import { digest } from '../../protocol/hashes.ts'
import { isInside, packBundle } from '../../protocol/plans/bundle.ts'
import { formatLink, parseLink } from '../../protocol/plans/link.ts'
import { decodeText } from '../../protocol/plans/plan-file.ts'
import { parsePlan } from '../../protocol/review/plan-document.ts'
import { sourceOf } from '../../protocol/review/source-map.ts'
import { readSession } from '../../protocol/session/model.ts'
import { openManifest, unpackItems } from '../../protocol/session/wire.ts'
import { formatOneTimeLink, parseOneTimeLink } from '../../protocol/team/links.ts'
import { unpackRows } from '../../protocol/usage/packed-rows.ts'
import { createJournal } from '../collector/journal-writer.ts'
import { environmentOf, samples, writeIn } from '../collector/transcripts.ts'
import { tempFolder } from '../support/cleanup.ts'
import { fixture } from '../usage/fixtures.ts'
import { startTeam, uploadOf } from '../usage/team.ts'
import { patient, record, sized } from './support/form.ts'
import { damagedBytes, damagedJson } from './support/mutations.ts'

/** `runs` is for the short form. Both outcomes must occur, or the damage is too light or too heavy to show anything. */
async function fuzz(task, runs, inputs, read) {
  const counts = { read: 0, refused: 0 }
  const property = fc.asyncProperty(inputs, async (input) => {
    try {
      counts[(await read(input)) === 'refused' ? 'refused' : 'read']++
    } catch (error) {
      if (!(error instanceof Failure)) throw error
      counts.refused++
    }
  })
  await fc.assert(property, { numRuns: sized(runs, 25 * runs), endOnFailure: true })
  expect(Math.min(counts.read, counts.refused)).toBeGreaterThan(0)
  record(task, counts)
}

const key = digest('key')
const [sample] = fixture('journal').journals
const asJson = (value) => Buffer.from(JSON.stringify(value))
const asLines = (values) => Buffer.from(values.map((value) => `${JSON.stringify(value)}\n`).join(''))

test('damaged Plans of several files', patient, ({ task }) => {
  const files = Object.entries(madeUpFolder).flatMap(([path, text]) => (path.endsWith('.md') ? { path, text } : []))
  const sound = packBundle({ files, images: [{ path: 'images/flow.svg', hash: 'a'.repeat(64), size: 1 }] })
  return fuzz(task, 200, damagedBytes(sound), (bytes) => {
    const document = parsePlan(decodeText(bytes, 'the Plan'))
    expect(document.files.filter(({ path }) => !isInside(path))).toEqual([])
    for (const block of document.blocks) {
      const { file, end } = sourceOf(document, block)
      expect(end).toBeLessThanOrEqual(file.source.length + 1)
    }
  })
})

test('damaged Plan links', patient, ({ task }) => {
  const spaceId = '0b1c2d3e-4f50-4a6b-8c7d-9e0f1a2b3c4d'
  const sound = formatLink(
    { server: 'https://plans.example/team', spaceId, key, capability: digest('cap') },
    'reviewer',
  )
  return fuzz(task, 2000, damagedBytes(sound), (bytes) => {
    const link = parseLink(bytes.toString())
    expect(parseLink(formatLink(link, 'reviewer'))).toEqual(link)
  })
})

test("damaged hook events and agents' settings", patient, ({ task }) => {
  const installation = { command: ['node', '/planhouse.js'], options: [], env: {} }
  const [[, hook], [server]] = [claudeSetup, codexSetup].map((setup) => setup(installation, {}))
  const event = { hook_event_name: 'PreToolUse', session_id: 's', cwd: '/', tool_name: 'ExitPlanMode', tool_input: {} }
  const cases = [
    [JSON.stringify(event), parsePlanEvent],
    ...[hook, server].map(({ add, remove }) => [add(''), (text) => remove(add(text))]),
  ].map(([sound, read]) => damagedBytes(sound).map((bytes) => () => read(bytes.toString())))
  return fuzz(task, 500, fc.oneof(...cases), (read) => read())
})

test('damaged invites', patient, ({ task }) => {
  const sound = formatOneTimeLink({ server: 'https://plans.example', purpose: 'invite', token: `aGVhZA.Ym9keQ.${key}` })
  return fuzz(task, 2000, damagedBytes(sound), (bytes) => {
    const link = parseOneTimeLink(bytes.toString())
    expect(parseOneTimeLink(formatOneTimeLink(link))).toEqual(link)
  })
})

test("damaged stores of wld's secrets", patient, ({ task }) => {
  const [home, spaceId] = [tempFolder(), 'space']
  const sound = { schemaVersion: 1, records: { plan: { spaceId, contentKey: key, maintainerCapability: key } } }
  return fuzz(task, 500, fc.oneof(damagedBytes(asJson(sound)), damagedJson(sound).map(asJson)), async (bytes) => {
    writeFileSync(`${home}/collaboration-secrets.json`, bytes)
    const secrets = wldSecretsIn(home)(`${home}/plan.md`, spaceId)
    if (!secrets) return 'refused'
    await createCipher(secrets.contentKey)
  })
})

test('damaged journals', patient, ({ task }) => {
  const writer = createJournal({ epoch: sample.lines[0].historyEpoch })
  const journal = writer.journal()
  const sound = sample.lines.filter((line) => typeof line === 'object')
  const files = fc.oneof(damagedBytes(asLines(sound)), damagedJson(sound).map(asLines))
  return fuzz(task, 200, files, async (bytes) => {
    writeFileSync(writer.file, bytes)
    const limits = { adopted: new Set(), maxLines: 1000, maxBytes: 4e6 }
    // It reports any exception as a file that cannot be read, and this one always can.
    const { rows, damaged, cursor } = await readBatch(journal, undefined, limits).catch((error) => {
      throw error.cause
    })
    expect(cursor.offset).toBe(bytes.lastIndexOf('\n') + 1)
    // The server's allow-list passes all that the collector's does.
    expect(unpackRows(JSON.parse(JSON.stringify(rows)))).toHaveLength(rows.rows.length)
    return damaged.length > 0 && 'refused'
  })
})

const transcriptAgents = agents.filter(({ usage }) => usage.kind === 'transcripts')

/** Any one of an agent's sample files, damaged. Some are compressed, or only describe a subagent. */
function damagedSample(name) {
  const files = samples
    .filter(({ path }) => path.startsWith(`.${name}`))
    .map((sample) => {
      const { path, bytes } = sample
      const lines = path.endsWith('.zst') ? [] : String(bytes).trim().split('\n')
      const values = lines.length > 0 ? [damagedJson(lines.map((line) => JSON.parse(line))).map(asLines)] : []
      return fc.record({ sample: fc.constant(sample), bytes: fc.oneof(damagedBytes(bytes), ...values) })
    })
  return fc.oneof(...files)
}

for (const { name, title, usage } of transcriptAgents) {
  test(`damaged transcripts of ${title}`, patient, ({ task }) => {
    const home = tempFolder()
    return fuzz(task, 80, damagedSample(name), async ({ sample, bytes }) => {
      const [file, rows] = [writeIn(home, sample.path, bytes), []]
      // It reports any exception as a file that cannot be read. Only another encoding or bad compression may cause that.
      await readTranscript(usage, file, undefined, { emit: (row) => rows.push(row), firstLineOf: () => ({}) }).catch(
        (error) => {
          throw error.message.includes('must be UTF-8') || file.endsWith('.zst') ? error : error.cause
        },
      )
      expect(unpackRows(JSON.parse(JSON.stringify(packRows(name, rows, 0))))).toHaveLength(rows.length)
      return rows.some(({ event }) => event === 'measurement_gap') && 'refused'
    })
  })
}

test('damaged uploads, each stored and then reported on', patient, async ({ task }) => {
  const team = await startTeam()
  const device = await team.connect('Ada')
  const sound = uploadOf(sample)
  const checkouts = new RegExp([...new Set(sample.lines.flatMap((row) => row.cwdHash ?? []))].join('|'), 'g')
  let count = 0
  await fuzz(task, 60, fc.oneof(damagedJson(sound).map(asJson), damagedBytes(asJson(sound))), async (bytes) => {
    // As another journal each time, or the rows would be passed over as repeats.
    const own = digest(String(++count))
    const text = bytes.toString('latin1').replace(sound.history, own).replace(sound.folder, own)
    const body = text.replace(checkouts, count.toString(16).padStart(64, '0'))
    const reply = await device.post('uploads', Buffer.from(body, 'latin1')).catch((error) => {
      if (error.status !== 400) throw error
    })
    if (!reply) return 'refused'
    if (count % 20 === 0) await team.owner.report()
  })
  expect(await team.owner.tokens()).toBeGreaterThan(0)
})

const exported = JSON.parse(readFileSync(new URL('../fixtures/session-export.json', import.meta.url), 'utf8'))
const convert = (bytes) =>
  redactSession(parseTranscript(bytes, 'out.json'), { home: '/home/ada' }, { includeImages: true }).apply()

test('damaged Session exports', patient, ({ task }) =>
  fuzz(task, 150, fc.oneof(damagedBytes(asJson(exported)), damagedJson(exported).map(asJson)), (bytes) => {
    const session = JSON.parse(JSON.stringify(convert(bytes)))
    expect(readSession(session).items).toHaveLength(session.items.length)
  }),
)

for (const { name, title } of transcriptAgents) {
  test(`damaged transcripts of ${title}, as Sessions with their subagents and forks`, patient, ({ task }) => {
    const home = tempFolder()
    for (const { path, bytes } of samples.filter(({ path }) => path.startsWith(`.${name}`))) writeIn(home, path, bytes)
    const env = environmentOf(home)
    const sessions = listSessions(env, () => true)
    return fuzz(task, 50, damagedSample(name), async ({ sample, bytes }) => {
      const file = writeIn(home, sample.path, bytes)
      try {
        expect(listSessions(env, () => true).length).toBeGreaterThanOrEqual(sessions.length - 1)
        const texts = []
        for (const { path } of sessions) {
          const raw = await readSessionFile(path, env)
          const session = path === file ? redactSession(raw, { home }, { includeImages: true }).apply() : undefined
          if (session) expect(readSession(JSON.parse(JSON.stringify(session))).items).toHaveLength(session.items.length)
          texts.push(raw.items.at(-1)?.text)
        }
        return texts.some((text) => text?.includes('damaged line')) && 'refused'
      } finally {
        writeIn(home, sample.path, sample.bytes)
      }
    })
  })
}

test('damaged shared Sessions, from someone who has the key', patient, async ({ task }) => {
  const { header, items } = JSON.parse(JSON.stringify(convert(asJson(exported))))
  const cipher = await createCipher(key)
  const lines = asLines(items)
  const texts = fc.oneof(damagedBytes(lines), damagedJson(items).map(asLines))
  const parts = fc.oneof(
    damagedBytes(gzipSync(lines)),
    texts.map((text) => gzipSync(text)),
  )
  await fuzz(task, 150, fc.tuple(damagedJson(header), parts), async ([damagedHeader, bytes]) => {
    const part = await cipher.encryptBytes(bytes)
    const sent = { format: 'planhouse.session', version: 1, header: damagedHeader, key, parts: [part.slice(0, 16)] }
    const ids = []
    for await (const some of unpackItems(await openManifest(cipher, await cipher.encrypt(sent)), async () => part)) {
      ids.push(...some.map(({ id }) => id))
    }
    expect(new Set(ids).size).toBe(ids.length)
  })
})

test('damaged backups, some with a checksum to match', patient, async ({ task }) => {
  const tables = ['rows', 'none', 'short'].map((name) => ({ name, columns: ['text'] }))
  const head = { version: '1.0.0', madeAt: '2030-01-31T00:00:00.000Z', level: 1, tables, sequences: [] }
  const contents = { rows: [asLines(sample.lines)], none: [], short: [Buffer.from(`${key}\n`)] }
  const sound = await buffer(encodeBackup(head, async ({ name }) => Readable.from(contents[name])))
  const checksumAt = sound.length - 37
  const resealed = (body) =>
    Buffer.concat([body, sound.subarray(checksumAt, -32), createHash('sha256').update(body).digest()])
  await fuzz(
    task,
    500,
    fc.tuple(damagedBytes(sound.subarray(0, checksumAt)), fc.boolean()),
    async ([body, isForged]) => {
      const file = isForged ? resealed(body) : Buffer.concat([body, sound.subarray(checksumAt)])
      await checkBackup(Readable.from([file]))
      expect(isForged || file.equals(sound)).toBe(true)
    },
  )
})
