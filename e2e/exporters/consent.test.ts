import { describe, expect, test } from 'vitest'
import { queueSome } from '../../exporters/outbox/queue.ts'
import { givenLangfuse } from '../langfuse/given.ts'
import { boundary, identityOf, journalOf, statusOf, uploadOf } from '../usage/team.ts'
import {
  accepted,
  driverOf,
  gate,
  hour,
  minute,
  notTaken,
  numbered,
  range,
  startReceiver,
  startWorld,
  uncertain,
} from './given.ts'

const world = await startWorld({ PLANHOUSE_EXPORT_HTTP_HOSTS: 'langfuse-web' })
const at = (offset) => ({ ts: new Date(world.time + offset).toISOString() })

/** A destination whose first call, of 16 out of 40 items, waits until `finish` gives its answer. */
async function inFlight(settings) {
  const project = await world.project(numbered(40))
  const destination = await world.destination('stock', [project], settings)
  const held = gate()
  destination.receiver.deliver = held.wait
  const running = destination.run(minute)
  await expect.poll(() => destination.receiver.offered.length).toBe(16)
  const finish = (answer) => {
    destination.receiver.deliver = () => accepted
    held.open(answer)
    return running
  }
  return { ...destination, project, finish }
}

test("consent goes by the row's time, so a late upload sends nothing older until history is included", async () => {
  const [project, other] = [await world.project(numbered(1)), await world.project(numbered(1, 50))]
  const { receiver, run, post, status } = await world.destination('stock', [project], { includeHistory: false })
  await project.add(...numbered(1, 2, at(-1)), ...numbered(1, 3, at(0)))
  await run()
  expect(receiver.tokens()).toEqual([3])
  const { projects, notExported } = await status()
  expect(projects.find(({ id }) => id === other.id)).toMatchObject({ isApproved: false })
  expect(notExported).toBe(projects.length - 1)
  await post('projects', { approve: [project.id], includeHistory: true })
  await run()
  expect(receiver.tokens()).toEqual([1, 2, 3])
})

describe.each([
  ['revoking', ({ post }) => post('revoke')],
  ['forgetting', ({ project }) => world.ada.post('forget', { folder: statusOf(project.journal).folder })],
  ['withdrawing', ({ post, project }) => post('projects', { withdraw: [project.id] })],
  [
    'clearing',
    async ({ project }) => (await world.owner.post('/projects/clear', { projectIds: [project.id] })).results[0],
  ],
])('after %s', (_name, stop) => {
  test.each([accepted, notTaken('retryable')])(
    'nothing new is sent, though the call in flight ends %o',
    async (answer) => {
      const destination = await inFlight()
      expect(await stop(destination)).toMatchObject({ wasInFlight: true })
      await destination.finish(answer)
      expect(destination.receiver.tokens()).toEqual(range(16))
    },
  )
})

test('a clear restarts the counts, and later rows are exported', async () => {
  const project = await world.project(numbered(3))
  const { receiver, run, status } = await world.destination('reader', [project])
  await run()
  const { results } = await world.owner.post('/projects/clear', { projectIds: [project.id] })
  expect(results).toMatchObject([{ wasInFlight: false }])
  await project.add(...numbered(1, 4, at(1)))
  await world.ada.send(project.journal)
  await run(minute)
  expect(receiver.tokens()).toEqual([1, 2, 3, 4])
  expect(await status()).toMatchObject({ accepted: 1, pending: 0 })
})

test.each([
  [uncertain, range(40)],
  [notTaken('retryable'), [...range(16), ...range(40)].sort((a, b) => a - b)],
])(
  'the record of what went outlives a revoke: adding the address again with history sends just what never went (%o)',
  async (answer, all) => {
    const first = await inFlight({ externalProject: 'again' })
    expect(await first.post('revoke')).toEqual({ dropped: 24, wasInFlight: true })
    const { receiver, project } = first
    const again = await world.destination('stock', [project], { receiver, externalProject: 'again' })
    await again.run()
    await first.finish(answer)
    await again.run(minute)
    expect(receiver.tokens()).toEqual(all)
  },
)

test('a Langfuse that is added again under its API path gets nothing twice', async () => {
  const langfuse = await givenLangfuse()
  const { id: externalProject, credentials } = langfuse.project
  const project = await world.project(numbered(3))
  for (const endpoint of [langfuse.url, `${langfuse.url}/api/public/otel`]) {
    const { run, post } = await world.destination('langfuse', [project], { endpoint, externalProject, credentials })
    await run()
    await post('revoke')
  }
  langfuse.advance()
  expect(langfuse.project.spans).toHaveLength(3)
})

test('items that come back from a revoked destination are not lost to the queue of its successor', async () => {
  const first = await inFlight({ externalProject: 'successor' })
  await first.post('revoke')
  const { receiver, project } = first
  const again = await world.destination('stock', [project], { receiver, externalProject: 'successor' })
  // The queue has seen the item in its call, and waits to store what it made of the other items.
  await world.sql`delete from export_payloads where generation = (select generation from projects where id = ${project.id})`
  const blocker = gate()
  const blocked = world.sql.begin(async (tx) => {
    await tx`lock table export_payloads in share mode`
    await blocker.wait()
  })
  await blocker.reached
  const waiting = async () =>
    (await world.sql`select from pg_stat_activity where datname = current_database() and wait_event_type = 'Lock'`)
      .length
  const queueing = queueSome(world.sql, again.id, new Date(world.time))
  await expect.poll(waiting).toBe(1)
  let isRecorded = false
  const finished = first.finish(notTaken('retryable')).then(() => {
    isRecorded = true
  })
  await expect.poll(async () => isRecorded || (await waiting()) === 2).toBe(true)
  blocker.open()
  await Promise.all([blocked, queueing, finished])
  await again.run(minute)
  expect(await again.status()).toMatchObject({ accepted: 40 })
})

test("a clear on a laptop cancels that laptop's pending exports, queued or not, and no other's", async () => {
  const project = await world.project(numbered(2))
  const { name } = project.journal
  const { receiver, run, queue, status } = await world.destination('stock', [project])
  await (await world.connect('Ada')).send({ name, lines: [boundary({ event: 'history_epoch' }), ...numbered(1, 10)] })
  await queue()
  expect(await status()).toMatchObject({ pending: 3 })
  await project.add(...numbered(1, 3))
  await world.ada.send({ name, lines: [boundary({ event: 'history_epoch' }), ...numbered(1, 20)] })
  await run()
  expect(receiver.tokens()).toEqual([10, 20])
})

/** Every device here is called "laptop". */
async function givenEarlierLaptop(name) {
  const journal = journalOf(name, ...numbered(2))
  await (await world.connect(name)).send(journal)
  const { projects } = await world.owner.get('/projects')
  const destination = await world.destination('stock', [projects.find((it) => it.name === name)])
  const cleared = { name, lines: [boundary({ event: 'history_epoch' }), ...numbered(1, 20)] }
  return { journal, cleared, ...destination }
}

test('a clear on a laptop also cancels what it sent under an earlier invite, but nothing of a copy in use', async () => {
  const { journal, cleared, receiver, run } = await givenEarlierLaptop('Ben')
  const copy = await world.connect('Ben')
  world.time += hour
  const later = await world.connect('Ben')
  await copy.send({ ...journal, lines: [...journal.lines, ...numbered(1, 10)] })
  await later.send(journal)
  await later.send(cleared)
  await run()
  expect(receiver.tokens()).toEqual([10, 20])
})

test('a clear between two invites cancels the history that the collector remembers', async () => {
  const { journal, cleared, receiver, run } = await givenEarlierLaptop('Di')
  world.time += hour
  await (await world.connect('Di')).upload({ ...uploadOf(cleared), replaces: identityOf(journal).history })
  await run()
  expect(receiver.tokens()).toEqual([20])
})

test('a clear on a laptop cancels nothing of an idle one that has the same name', async () => {
  const { cleared, receiver, run } = await givenEarlierLaptop('Cy')
  world.time += hour
  await (await world.connect('Cy')).send(cleared)
  await run()
  expect(receiver.tokens()).toEqual([1, 2, 20])
})

test.each([
  ['ends uncertain', ({ open }) => open(uncertain)],
  ['is lost with its sidecar', (_held, id) => driverOf(world, id).run(minute)],
])('an item that was in flight at a clear on its laptop cannot be resent if the call %s', async (_how, end) => {
  const project = await world.project(numbered(1))
  const { id, receiver, run, status, post } = await world.destination('stock', [project])
  const held = gate()
  receiver.deliver = held.wait
  const running = run()
  await held.reached
  await world.ada.send({ name: project.journal.name, lines: [boundary({ event: 'history_epoch' })] })
  await end(held, id)
  held.open(uncertain)
  await running
  expect(await status()).toMatchObject({ unconfirmed: 1, resendable: 0 })
  expect(await post('resend')).toEqual({ resending: 0 })
})

test('while a clear works through the items that are settled, other Projects are sent', async () => {
  const [cleared, other] = [await world.project(numbered(1)), await world.project()]
  const { receiver, run, status } = await world.destination('reader', [cleared, other])
  receiver.confirm = () => ({ status: 'present' })
  await run(minute)
  await other.add(...numbered(1, 2))
  const { clearing } = await world.sql.begin(async (tx) => {
    // This holds the clear where a million items would.
    await tx`select from export_outbox where project_id = ${cleared.id} for update`
    const clearing = world.owner.post('/projects/clear', { projectIds: [cleared.id] })
    const blocked = () =>
      world.sql`select from pg_stat_activity where datname = current_database() and wait_event_type = 'Lock'`
    await expect.poll(blocked).toHaveLength(1)
    await run()
    expect(receiver.tokens()).toEqual([1, 2])
    expect(await blocked()).toHaveLength(1)
    return { clearing }
  })
  await clearing
  expect(await status()).toMatchObject({ confirmed: 0, accepted: 1 })
})

test('a clear on a laptop also keeps its unconfirmed items from being resent', async () => {
  const project = await world.project(numbered(2))
  const { receiver, run, status, post } = await world.destination('stock', [project])
  receiver.deliver = () => uncertain
  await run()
  await world.ada.send({ name: project.journal.name, lines: [boundary({ event: 'history_epoch' })] })
  expect(await status()).toMatchObject({ unconfirmed: 2, resendable: 0 })
  expect(await post('resend')).toEqual({ resending: 0 })
})

test('a Project that wld exports by itself needs the switch-over confirmed', async () => {
  const project = await world.project()
  await world.ada.status([statusOf(project.journal, { exportedByWld: true })])
  await expect(world.destination('stock', [project])).rejects.toMatchObject({ code: 'conflict' })
  await world.destination('stock', [project], { switchOver: true })
  expect((await world.owner.get('/exporters')).projectsExportedByWld).toEqual([project.id])
})

test('names go along only once the owner turns that on, and a read-back gets those that were sent', async () => {
  const project = await world.project(numbered(1))
  const { receiver, run, post } = await world.destination('reader', [project])
  await run()
  await post('names', { sendNames: true })
  await project.add(...numbered(1, 2))
  await run()
  await world.owner.post(`/projects/${project.id}/rename`, { name: 'renamed' })
  await run(3000)
  expect(JSON.stringify(receiver.offered[0])).not.toMatch(/Ada|project-/)
  expect(receiver.offered[1]).toMatchObject({ personName: 'Ada', projectName: project.journal.name })
  const readBack = receiver.calls.filter(({ name }) => name === 'confirm').flatMap(({ items }) => items)
  expect(new Set(readBack)).toEqual(new Set(receiver.offered))
})

// These destinations get no Project and no worker, so nothing is ever sent to them.
test.each([
  ['http://langfuse.example/', true, /HTTPS/],
  ['http://127.0.0.1:3000/', false, /local endpoint/],
  ['https://user:secret@langfuse.example/', false, /no user or password/],
  ['https://langfuse.example/#x', false, /fragment/],
  ['langfuse.example', false, /https:/],
])('the endpoint %s is refused', async (endpoint, localEndpoint, cause) => {
  await expect(world.destination('stock', [], { endpoint, localEndpoint })).rejects.toThrow(cause)
})

test('a listed host may use plain HTTP, and two destinations may not share an address', async () => {
  const settings = { localEndpoint: false, externalProject: 'one' }
  await world.destination('stock', [], { ...settings, endpoint: 'http://langfuse-web:3000/lf' })
  const twin = world.destination('stock', [], { ...settings, endpoint: 'http://LANGFUSE-web:3000/lf/' })
  await expect(twin).rejects.toMatchObject({ code: 'conflict' })
})

describe('credentials', () => {
  const credentials = { token: 'sk-very-secret' }

  test('are in no table and no reply', async () => {
    const { id, status } = await world.destination('keyed', [], { credentials })
    const [{ text }] = await world.sql`
      select destinations::text || encode(sealed_credentials, 'escape') as text from destinations where id = ${id}`
    expect(text + JSON.stringify(await status())).not.toContain(credentials.token)
    expect((await status()).credentials).toEqual([{ key: 'token', label: 'Token', secret: true, isSaved: true }])
  })

  test('are waited for, until the owner saves some or says that none is needed', async () => {
    const { receiver, run, post } = await world.destination('keyed', [await world.project(numbered(1))])
    await run(minute)
    expect(receiver.calls).toEqual([])
    await expect(post('credentials', { credentials: { token: ' ' } })).rejects.toThrow('Every credential is empty')
    await post('credentials', { withoutCredentials: true })
    await run()
    expect(receiver.calls).toMatchObject([{ name: 'deliver' }])
  })

  test('do not follow an endpoint that was changed in the database', async () => {
    const { id, run, status } = await world.destination('keyed', [await world.project(numbered(1))], { credentials })
    const other = await startReceiver()
    await world.sql`update destinations set endpoint = ${other.url} where id = ${id}`
    await run(minute)
    expect(other.calls).toEqual([])
    expect(await status()).toMatchObject({ pending: 1, problem: 'credentials_needed' })
  })

  test.each([{ other: 'x' }, { token: 'a\nb' }, { token: 'x'.repeat(4097) }])('are checked', async (bad) => {
    await expect(world.destination('keyed', [], { credentials: bad })).rejects.toMatchObject({ code: 'bad_request' })
  })
})

test('a viewer can neither see nor change destinations', async () => {
  const viewer = await world.signIn('viewer')
  await expect(viewer.get('/destinations')).rejects.toMatchObject({ status: 403 })
  await expect(viewer.post('/destinations', {})).rejects.toMatchObject({ status: 403 })
})
