// One server takes all of these in turn, while a bystander reads and comments and must never be refused.
import { readFileSync } from 'node:fs'
import { setTimeout as sleep } from 'node:timers/promises'
import { brotliCompressSync, constants, gzipSync } from 'node:zlib'
import { expect, test } from 'vitest'
import { uploadLimits } from '../../protocol/usage/uploads.ts'
import { newSpace, noise, outcomeOf, share, tally, times } from '../api/support/requests.ts'
import { rawConnection } from '../api/support/wires.ts'
import { eventually, isFullForm, patient, record, sized } from './support/form.ts'
import { serveTeam } from './support/team-server.ts'

const mebibyte = 1024 * 1024
const memoryCapMebibytes = 512
const team = await serveTeam({ NODE_OPTIONS: '--max-old-space-size=256' })
const { reviewer: bystander } = await share(team)

function flood(title, run, isRun = true) {
  test.runIf(isRun)(title, patient, async ({ task }) => {
    let [isOver, served] = [false, 0]
    const serving = async () => {
      do {
        await bystander.comment()
        expect(await outcomeOf(bystander.get('/latest'))).toBe('200')
        served += 2
        await sleep(50)
      } while (!isOver)
    }
    const flooding = run().finally(() => {
      isOver = true
    })
    const [figures] = await Promise.all([flooding, serving()])
    record(task, { ...figures, 'bystander requests served': served })
    if (process.platform !== 'linux') return
    const peak = Math.round(/VmHWM:\s*(\d+)/.exec(readFileSync(`/proc/${team.server.child.pid}/status`))[1] / 1024)
    record(task, { 'MiB at most so far': peak })
    expect(peak).toBeLessThan(memoryCapMebibytes)
  })
}

const head = (line, headers) =>
  [`${line} HTTP/1.1`, 'Host: test', ...Object.entries(headers).map((pair) => pair.join(': ')), '\r\n'].join('\r\n')
const get = ({ url, capability }, path) =>
  head(`GET ${new URL(url).pathname}${path}`, { Authorization: `Bearer ${capability}` })

async function send(...parts) {
  const connection = await rawConnection(team)
  for (const part of parts) connection.write(part)
  return connection
}
const post = (path, body, headers) => send(head(`POST ${path}`, { 'Content-Length': body.length, ...headers }), body)

/** A sender who is cut off in mid-write may never read the refusal. */
function outcomeOn({ received, socket }) {
  const [, status] = /^HTTP\/1.1 (\d+)/.exec(received()) ?? []
  return status ?? (socket.destroyed ? 'cut off' : 'waiting')
}
const outcomesOn = (connections) => tally(connections.map((it) => ({ outcome: outcomeOn(it) })))

async function answered(connections) {
  await eventually(() => expect(outcomesOn(connections)).not.toHaveProperty('waiting'))
  const outcomes = outcomesOn(connections)
  for (const { socket } of connections) socket.destroy()
  return outcomes
}

const expectOnly = (outcomes, ...allowed) => expect(allowed).toEqual(expect.arrayContaining(Object.keys(outcomes)))

flood('clients that send nothing, or trickle their headers or body', async () => {
  const count = sized(100, 1000)
  const starts = ['GET / HTTP/1.1\r\nX-Slow: ', head('POST /api/spaces', { 'Content-Length': 100_000 })]
  const mute = await times(count, () => send())
  const trickling = await times(2 * count, (index) => send(starts[index % 2]))
  const drip = setInterval(() => trickling.map((it) => outcomeOn(it) === 'waiting' && it.write('x')), 1000)
  const outcomes = await answered([...mute, ...trickling]).finally(() => clearInterval(drip))
  expectOnly(outcomes, '408', 'cut off')
  expect(outcomes[408]).toBeGreaterThan(2 * count)
  return { refused: 3 * count }
})

flood('bodies without end', async () => {
  const chunk = Buffer.from(`10000\r\n${'x'.repeat(0x10000)}\r\n`)
  const paths = ['/api/spaces', '/api/collector/uploads', '/api/collector/connect', '/api/console/sign-in', '/nowhere']
  const headers = { 'Transfer-Encoding': 'chunked', Authorization: `Bearer ${team.deviceToken}` }
  const connections = await times(sized(5, 40), async (index) => {
    const connection = await send(head(`POST ${paths[index % paths.length]}`, headers))
    const pour = () => connection.socket.write(chunk, (error) => error || setImmediate(pour))
    pour()
    return connection
  })
  await eventually(() => expect(connections.filter(({ socket }) => !socket.destroyed).length).toBe(0))
  expectOnly(outcomesOn(connections), '403', '404', '413', '503', 'cut off')
  return { 'cut off': connections.length }
})

flood('large bodies that stop just before their end', async () => {
  const [count, body] = [sized(120, 400), Buffer.alloc(5 * mebibyte - 1, ' ')]
  const connections = await times(count, () => send(head('POST /api/spaces', { 'Content-Length': 5 * mebibyte }), body))
  await eventually(() => expect(outcomesOn(connections).waiting ?? 0).toBeLessThanOrEqual(6))
  await eventually(() =>
    expect(connections.some(({ socket }) => !socket.destroyed && socket.writableLength)).toBe(false),
  )
  // Those that hold the room must give way to one who finishes.
  await share(team, { payloadCiphertext: noise(5_000_000) })
  for (const { socket } of connections) socket.destroy()
  return { 'bodies of 5 MiB': count }
})

flood('large Plans, all at once', async () => {
  const body = Buffer.from(JSON.stringify(newSpace({ payloadCiphertext: noise(5_000_000) })))
  const outcomes = await answered(await times(sized(20, 200), () => post('/api/spaces', body)))
  expectOnly(outcomes, '201', '503', 'cut off')
  expect(outcomes[201]).toBeGreaterThan(0)
  return { stored: outcomes[201], refused: sized(20, 200) - outcomes[201] }
})

flood('deep or crowded JSON', async () => {
  const shapes = (bytes) => [
    '['.repeat(bytes / 2) + ']'.repeat(bytes / 2),
    `${'{"a":'.repeat(bytes / 6)}1${'}'.repeat(bytes / 6)}`,
    `[${'{},'.repeat(bytes / 3 - 2)}{}]`,
  ]
  const outcomes = []
  for (let round = 0; round < sized(1, 5); round++) {
    for (const [path, bytes, status] of [
      ['/api/spaces', 5_000_000, 413],
      ['/api/collector/uploads', uploadLimits.bytes - 16, 413],
      // As deep as is parsed at all.
      ['/api/spaces', 700_000, 400],
    ]) {
      for (const body of shapes(bytes)) {
        outcomes.push(await answered([await post(path, body, { Authorization: `Bearer ${team.deviceToken}` })]))
        expect(outcomes.at(-1)).toEqual({ [status]: 1 })
      }
    }
  }
  return { refused: outcomes.length }
})

flood('compression bombs', async () => {
  const brotli = (bytes) => brotliCompressSync(bytes, { params: { [constants.BROTLI_PARAM_QUALITY]: 2 } })
  const spaces = Buffer.alloc(sized(256, 1024) * mebibyte, ' ')
  const bombs = [
    ['br', brotli(spaces), '413'],
    ['br', brotli(`[${'{},'.repeat(5_000_000)}{}]`), '413'],
    ['gzip', gzipSync(spaces.subarray(0, 64 * mebibyte), { level: 1 }), '400'],
  ]
  const devices = await times(sized(1, 5), team.connectDevice)
  for (const [encoding, bomb, status] of bombs) {
    const headers = (index) => ({ 'Content-Encoding': encoding, Authorization: `Bearer ${devices[index >> 3]}` })
    const uploads = await times(8 * devices.length, (index) => post('/api/collector/uploads', bomb, headers(index)))
    expect(await answered(uploads)).toEqual({ [status]: uploads.length })
    // No other route decompresses.
    expect(await answered([await post('/api/spaces', bomb, headers(0))])).toEqual({ 400: 1 })
  }
  return { refused: bombs.length * (8 * devices.length + 1) }
})

flood('too many event streams', async () => {
  const [perSpace, perServer, extra] = [2500, 10_000, 100]
  const own = await bystander.follow()
  const streams = []
  for (let space = 0; space < sized(1, 5); space++) {
    const { reviewer } = await share(team)
    for (let opened = 0; opened < perSpace + extra; opened += 650) {
      const some = await times(650, () => send(get(reviewer, '/events')))
      await eventually(() => expect(outcomesOn(some)).not.toHaveProperty('waiting'))
      streams.push(...some)
    }
  }
  const version = await bystander.version()
  await eventually(() => expect(own.versions.at(-1)).toBeGreaterThan(version))
  const held = sized(perSpace, perServer - 1)
  expect(await answered(streams)).toEqual({ 200: held, 429: streams.length - held })
  return { held, refused: streams.length - held }
})

flood('readers who ask for a crowded Plan in many ways, and read nothing', async () => {
  const { maintainer } = await share(team)
  const comment = () => outcomeOf(maintainer.post('/comments', { ciphertext: noise(1_000_000) }))
  let [outcome, comments] = ['201', -1]
  for (; outcome === '201' && comments < 100; comments++) outcome = await comment()
  expect(outcome).toBe('409 quota_exceeded')
  const count = sized(16, 80)
  for (let revision = 2; revision <= count / 4; revision++) {
    await maintainer.post('/revisions', { payloadCiphertext: noise(4_000_000) })
  }
  const connections = await times(count, async (index) => {
    // Each link has a reply of its own.
    const asked =
      index % 4 ? get(await maintainer.invite(), '/changes') : get(maintainer, `/revisions/${index / 4 + 1}`)
    const connection = await send(asked)
    connection.socket.once('data', () => connection.socket.pause())
    return connection
  })
  expectOnly(await answered(connections), '200', '503', 'cut off')
  expect((await maintainer.comments()).length).toBe(comments)
  return { readers: count, 'comments of 1 MB until refused': comments }
})

// It takes a minute or two.
flood(
  'clients that never read a large reply',
  async () => {
    const { reviewer } = await share(team, { payloadCiphertext: noise(5_000_000) })
    const connections = await times(200, async () => {
      const connection = await rawConnection(team)
      connection.socket.pause().write(get(reviewer, '/latest').repeat(20))
      return connection
    })
    // One that does not read cannot see a close, so the server's side is counted.
    const port = Number(new URL(team.url).port).toString(16).toUpperCase().padStart(4, '0')
    const unread = new RegExp(`:${port} \\S+ 01 (?!0{8})`, 'g')
    const stuck = () => readFileSync('/proc/net/tcp', 'utf8').match(unread)?.length ?? 0
    await expect.poll(stuck).toBeGreaterThanOrEqual(connections.length)
    await expect.poll(stuck, { timeout: 200_000, interval: 1000 }).toBe(0)
    return { 'cut off': connections.length }
  },
  isFullForm && process.platform === 'linux',
)
