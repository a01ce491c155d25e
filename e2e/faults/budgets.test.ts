// The limits that stop a flood must not stop an honest user, nor stay used up after it.
import { once } from 'node:events'
import { expect, test } from 'vitest'
import { clockedServer } from '../api/support/clocked-server.ts'
import { share, times } from '../api/support/requests.ts'
import { rawConnection } from '../api/support/wires.ts'

const get = ({ url, capability }, path, from = '203.0.113.1') =>
  `GET ${new URL(url).pathname}${path} HTTP/1.1\r\nHost: test\r\nX-Forwarded-For: ${from}\r\n` +
  `Authorization: Bearer ${capability}\r\n\r\n`

/** Stops reading after the first bytes. `readOn` says whether the reply then came whole. */
async function slowReader(server, link, from) {
  const { socket, write } = await rawConnection(server)
  write(get(link, '/latest', from))
  await once(socket, 'data')
  socket.pause().removeAllListeners('data')
  const readOn = () =>
    new Promise((resolve) => {
      socket.on('data', (bytes) => bytes.at(-1) === '}'.charCodeAt(0) && resolve('whole'))
      socket.on('close', () => resolve('cut off')).resume()
    })
  return { readOn }
}

const planOf = async (server, bytes) => (await share(server, { payloadCiphertext: 'x'.repeat(bytes) })).reviewer
const raisedLimit = { PLANHOUSE_MAX_REQUEST_BYTES: String(100 * 1024 * 1024) }

test('event streams that waited behind another on their connection end with it', async () => {
  const server = await clockedServer()
  const { reviewer } = await share(server)
  const headers = { authorization: `Bearer ${reviewer.capability}` }
  const statusesOf = async (count) => {
    const streams = await times(count, () => fetch(`${reviewer.url}/events`, { headers }))
    await Promise.all(streams.map(({ body }) => body.cancel()))
    return [...new Set(streams.map(({ status }) => status))]
  }
  const connections = await times(30, () => rawConnection(server))
  for (const { write } of connections) write(get(reviewer, '/events').repeat(100))
  await expect.poll(() => statusesOf(1)).toEqual([429])
  for (const { socket } of connections) socket.resetAndDestroy()
  await expect.poll(() => statusesOf(2 * connections.length), { interval: 500 }).toEqual([200])
})

test('with a raised limit, two people can read a Plan of 40 MB at once', async () => {
  const server = await clockedServer(raisedLimit)
  const link = await planOf(server, 40_000_000)
  const readers = [await slowReader(server, link), await slowReader(server, link)]
  expect(await Promise.all(readers.map(({ readOn }) => readOn()))).toEqual(['whole', 'whole'])
})

test("one caller's unread replies push out its own, and not another's slow one", async () => {
  const server = await clockedServer(raisedLimit)
  // More than the kernel takes at once.
  const bytes = 15_000_000
  const slow = await slowReader(server, await planOf(server, bytes), '203.0.113.2')
  const flood = []
  while (flood.length < 4) flood.push(await slowReader(server, await planOf(server, bytes)))
  expect([await slow.readOn(), await flood[0].readOn(), await flood[3].readOn()]).toEqual(['whole', 'cut off', 'whole'])
})
