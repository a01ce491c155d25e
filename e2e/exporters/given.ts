// A server and workers in this process, on a clock that tests move. Exporters run in real child processes, and
// report each call to a real HTTP receiver, which tells them what to answer.
import { once } from 'node:events'
import { mkdirSync, writeFileSync } from 'node:fs'
import { createServer } from 'node:http'
import { dirname, join } from 'node:path'
import { json } from 'node:stream/consumers'
import { onTestFinished } from 'vitest'
import { newKeyPair } from '../../cli/exporters/key-file.ts'
import { savePackage } from '../../db/exporters/packages.ts'
import { publishKey } from '../../db/exporters/sidecar.ts'
import { silent } from '../../db/open.ts'
import { DeliveryWorker } from '../../exporters/delivery/worker.ts'
import { queueSome } from '../../exporters/outbox/queue.ts'
import { approveBundled } from '../../exporters/packages/bundled.ts'
import { preparePackage } from '../../exporters/packages/prepare.ts'
import { atEnd, tempFolder } from '../support/cleanup.ts'
import { bin } from '../support/processes.ts'
import { journalOf, startTeam, usage } from '../usage/team.ts'

export const [second, minute, hour, day] = [1000, 60_000, 3_600_000, 86_400_000]

export const accepted = { outcome: 'accepted' }
export const uncertain = { outcome: 'uncertain' }
export const notTaken = (retry, extra) => ({ outcome: 'not_accepted', retry, ...extra })

export function writePackage(declaration, files, manifest) {
  const folder = tempFolder()
  const metricsExporter = { contract: 1, entry: './exporter.ts', ...declaration }
  const all = { 'package.json': JSON.stringify({ version: '1.0.0', wld: { metricsExporter }, ...manifest }), ...files }
  for (const [name, text] of Object.entries(all)) {
    mkdirSync(dirname(join(folder, name)), { recursive: true })
    writeFileSync(join(folder, name), text)
  }
  return folder
}

// Like a stock package, it calls every failure of the network uncertain. `act` is something that the receiver has it do.
const relay = `
const acts: Record<string, () => unknown> = {
  throw: () => { throw new Error('secret text') },
  hang: () => new Promise(() => {}),
  exit: () => process.exit(3),
  spin: () => { for (;;); },
  hoard: async () => { for (const kept = []; ; await new Promise(setImmediate)) kept.push(Buffer.alloc(2 ** 24, 1)) },
  shout: async () => { for (;; await new Promise(setImmediate)) console.log('x'.repeat(2 ** 20)) },
  gush: () => ({ outcome: 'accepted', code: 'x'.repeat(2 ** 24) }),
}
const relay = (name: string) => async (...args: any[]) => {
  const context = args.pop()
  const body = JSON.stringify({ name, items: args.flat(), context })
  const reply = await fetch(context.endpoint, { method: 'POST', body }).then((it) => it.json(), () => ({ outcome: 'uncertain' }))
  return reply.act ? acts[reply.act]() : reply
}`

export function relayPackage(id, calls, credentials, limits) {
  const exports = calls.map((name) => `export const ${name} = relay('${name}')`)
  return writePackage(
    { id, credentials },
    { 'exporter.ts': [relay, ...exports, `export const limits = ${JSON.stringify(limits)}`].join('\n') },
  )
}

/** Set `deliver(observation)`, `confirm(observation)` or, for a whole batch, `batch(observations)` to script it. */
export async function startReceiver() {
  const receiver = {
    calls: [],
    /** Every observation that a send has brought. */
    offered: [],
    deliver: () => accepted,
    confirm: () => ({ status: 'not_found_yet' }),
    batch: (items) => items.map(receiver.deliver),
    check: () => ({ ok: true }),
    deliverBatch: (_first, items) => receiver.batch(items),
    confirmBatch: (_first, items) => items.map(receiver.confirm),
    tokens: () => receiver.offered.map(({ fields }) => fields.inputTokens).sort((a, b) => a - b),
    close: () => new Promise((resolve) => server.close(resolve).closeAllConnections()),
    listen: (port = receiver.port) => once(server.listen(port, '127.0.0.1'), 'listening'),
  }
  const server = createServer(async (request, response) => {
    const call = await json(request)
    receiver.calls.push(call)
    if (call.name.startsWith('deliver')) receiver.offered.push(...call.items)
    response.end(JSON.stringify(await receiver[call.name](call.items[0], call.items)))
  })
  await receiver.listen(0)
  receiver.port = server.address().port
  receiver.url = `http://127.0.0.1:${receiver.port}/`
  onTestFinished(receiver.close)
  return receiver
}

/** Usage rows of 1, 2, 3 … tokens, by which tests tell them apart. */
export const numbered = (count, from = 1, extra) => range(count, from).map((tokens) => usage(tokens, extra))
export const range = (count, from = 1) => Array.from({ length: count }, (_, index) => from + index)

/** For a whole file, whose tests run its workers. */
export async function startWorld(env) {
  const world = await furnish(await startTeam({ ...env, stopAt: atEnd }))
  const key = newKeyPair()
  await publishKey(world.sql, key.publicKey)
  const now = () => new Date(world.time)
  world.host = { sql: world.sql, log: silent, now, readKey: async () => key, deadlineMs: 30_000, isInContainer: false }
  return world
}

/** For one test with real sidecars, which go by the machine's clock. */
export async function startLiveWorld() {
  const team = await startTeam()
  Object.defineProperty(team, 'time', { get: Date.now })
  team.owner = await team.signIn()
  return furnish(team)
}

async function furnish(world) {
  world.ada = await world.connect('Ada')
  world.install = async (folder) => savePackage(world.sql, await preparePackage(folder), new Date())
  await approveBundled(world.sql, dirname(bin), new Date())
  await world.install(relayPackage('stock', ['deliver']))
  await world.install(relayPackage('reader', ['deliver', 'confirm']))
  await world.install(relayPackage('batcher', ['deliver', 'deliverBatch', 'confirmBatch', 'check']))
  await world.install(relayPackage('keyed', ['deliver'], [{ key: 'token', label: 'Token', secret: true }]))

  let count = 0
  world.project = async (rows = [], journal = journalOf(`project-${++count}`, ...rows)) => {
    const { ada } = world
    await ada.send(journal)
    const { id } = (await world.owner.get('/projects')).projects.find(({ name }) => name === journal.name)
    const add = (...more) => ada.send(journal, journal.lines.push(...more) - more.length)
    return { id, journal, add }
  }
  world.destination = async (exporterId, projects, { receiver, host, ...settings } = {}) => {
    receiver ??= await startReceiver()
    const { id } = await world.owner.post('/destinations', {
      name: `destination-${++count}`,
      exporterId,
      endpoint: receiver.url,
      externalProject: `external-${count}`,
      localEndpoint: true,
      includeHistory: true,
      projectIds: projects.map((project) => project.id),
      ...settings,
    })
    return { id, receiver, ...driverOf(world, id, host), ...ownerCalls(world, id) }
  }
  return world
}

function ownerCalls(world, id) {
  return {
    status: () => world.owner.get(`/destinations/${id}`),
    post: (route, body) => world.owner.post(`/destinations/${id}/${route}`, body),
  }
}

/** One sidecar's worker for a destination. Its `step` takes each of its steps in turn. */
export function driverOf(world, id, host) {
  const worker = new DeliveryWorker({ ...world.host, ...host }, id, new AbortController().signal)
  worker.step = async () => {
    const times = []
    for (const step of worker.steps) times.push(await step())
    return Math.min(...times)
  }
  onTestFinished(() => worker.close())
  /** Does all that is due within `ms`, moving the clock from one job to the next, but by `stride` at least. */
  const run = async (ms = 0, stride = 0) => {
    const end = world.time + ms
    for (let next = await worker.step(); next <= end; next = await worker.step()) {
      if (next > world.time) world.time = Math.max(world.time + stride, next)
    }
    world.time = Math.max(world.time, end)
  }
  /** Fills the outbox, and sends nothing. */
  const queue = async () => {
    while (await queueSome(world.sql, id, new Date(world.time)));
  }
  return { worker, run, queue }
}

/** Keeps calls waiting until `open` gives their answer. `reached` resolves at the first. */
export function gate() {
  const it = {}
  const opened = new Promise((resolve) => Object.assign(it, { open: resolve }))
  it.reached = new Promise((resolve) => Object.assign(it, { wait: () => resolve() ?? opened }))
  return it
}
