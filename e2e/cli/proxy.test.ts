import { once } from 'node:events'
import { readFileSync } from 'node:fs'
import { createServer, request } from 'node:http'
import { connect } from 'node:net'
import { createServer as createTlsServer } from 'node:tls'
import { expect, test } from 'vitest'
import { selfSigned } from '../support/certificate.ts'
import { atEnd } from '../support/cleanup.ts'
import { freePort, serve } from '../support/processes.ts'
import { author, reviewer, sharedPlan } from './people.ts'

// Only the proxies of this file know the name plans.test, so a command that works has gone through one.
const server = await serve()
const serverPort = Number(server.env.PLANHOUSE_PORT)
const certificate = selfSigned('DNS:plans.test')

async function listen(listener) {
  await once(listener.listen(0, '127.0.0.1'), 'listening')
  atEnd(() => void listener.close())
  return listener.address().port
}

function join(socket, port) {
  const upstream = connect(port, '127.0.0.1').on('error', () => socket.destroy())
  socket.on('error', () => upstream.destroy())
  socket.pipe(upstream).pipe(socket)
}

const tls = { key: readFileSync(certificate.key), cert: readFileSync(certificate.cert) }
const tlsPort = await listen(createTlsServer(tls, (socket) => join(socket, serverPort)))

/** A forward proxy that wants a password, and opens tunnels only to port 443. */
async function forwardProxy() {
  const seen = []
  const isKnown = ({ headers }) => headers['proxy-authorization'] === `Basic ${btoa('ada:p@ss')}`
  const proxy = createServer((incoming, response) => {
    seen.push(incoming.url)
    if (!isKnown(incoming)) return response.writeHead(407).end()
    const { method, url, headers } = incoming
    const passed = request(url.replace('http://plans.test', server.url), { method, headers }, (reply) => {
      reply.pipe(response.writeHead(reply.statusCode, reply.headers))
    })
    response.on('close', () => passed.destroy())
    incoming.pipe(passed.on('error', () => response.destroy()))
  }).on('connect', (incoming, socket) => {
    seen.push(incoming.url)
    if (!isKnown(incoming)) return socket.end('HTTP/1.1 407 Who are you\r\n\r\n')
    if (incoming.url !== 'plans.test:443') return socket.end('HTTP/1.1 403 Forbidden\r\n\r\n')
    socket.write('HTTP/1.1 200 OK\r\n\r\n')
    join(socket, tlsPort)
  })
  const address = `127.0.0.1:${await listen(proxy)}`
  return { address, url: `http://ada:p%40ss@${address}`, seen }
}

test.each([
  ['HTTPS_PROXY', 'https://plans.test'],
  ['http_proxy', 'http://plans.test'],
])('with %s, share, connect and the event stream of pull --wait go through the proxy', async (variable, url) => {
  const proxy = await forwardProxy()
  const ada = author(undefined, { [variable]: proxy.url, NODE_EXTRA_CA_CERTS: certificate.cert })
  const { url: invite } = await author('', server.env).json('invite', variable)
  await ada.json('connect', `${url}${invite.slice(new URL(invite).origin.length)}`, '--allow-http')
  const { reviewerUrl } = await ada.json('share', 'plan.md')
  expect(reviewerUrl).toContain(`${url}/p/`)
  const { output, done } = ada.start('pull', 'plan.md', '--wait')
  await expect.poll(() => output.stderr).toContain('Waiting for a verdict')
  if (url.startsWith('http:')) await expect.poll(() => proxy.seen.at(-1)).toMatch(/\/events$/)
  await (await reviewer(reviewerUrl.replace(url, server.url), 'Mei')).decide('approve')
  expect(await done).toMatchObject({ code: 0, stderr: expect.not.stringContaining('Still waiting') })
})

test("a proxy's refusal is named", async () => {
  const proxy = await forwardProxy()
  const refusal = (HTTPS_PROXY, url) => author(undefined, { HTTPS_PROXY }).refusal('share', 'plan.md', '--server', url)
  expect(await refusal(proxy.address, 'https://plans.test')).toContain('the proxy wants a user name and password')
  expect(await refusal(proxy.url, 'https://plans.test:8443')).toContain('the proxy answered with HTTP 403')
  expect(await refusal(proxy.url, 'https://plans.test')).toContain('NODE_EXTRA_CA_CERTS')
  expect(await refusal(`127.0.0.1:${await freePort()}`, 'https://plans.test')).toMatch(/refused.*HTTPS_PROXY/)
})

test('loopback, and a host in NO_PROXY, are reached directly', async () => {
  const [proxy, { reviewerUrl }] = [await forwardProxy(), await sharedPlan(server)]
  await author('', { HTTP_PROXY: proxy.url }).json('pull', reviewerUrl)
  // This address reaches the same server, but is not spelt as loopback.
  const unlisted = reviewerUrl.replace('127.0.0.1', '0.0.0.0')
  await author('', { HTTP_PROXY: proxy.url, NO_PROXY: 'example.com,0.0.0.0' }).json('pull', unlisted)
  expect(proxy.seen).toEqual([])
})
