// The examples in deploy/, under real nginx and Caddy. Only names, ports and the certificate are replaced.
import { once } from 'node:events'
import { readFileSync } from 'node:fs'
import { request } from 'node:https'
import { text } from 'node:stream/consumers'
import { describe, expect, test } from 'vitest'
import { findOnPath } from '../../db/embedded/install-command.js'
import { newSpace, noise, share } from '../api/support/requests.ts'
import { selfSigned } from '../support/certificate.ts'
import { createLaptop, freePort, serve } from '../support/processes.ts'
import { startCaddy, startNginx } from '../support/proxies.ts'

const example = (name) => readFileSync(new URL(`../../deploy/${name}`, import.meta.url), 'utf8')

/** `folder` holds the certificate. */
const proxies = {
  nginx(folder, port, upstream) {
    const site = example('nginx.conf')
      .replace('listen 443', `listen 127.0.0.1:${port}`)
      .replaceAll('/etc/letsencrypt/live/plans.example.com', folder)
      .replace('127.0.0.1:8080', upstream)
    // What turns an outage into 404 on many a host: an error page whose file is missing.
    return startNginx(port, `root .; proxy_intercept_errors on; error_page 500 502 503 504 /50x.html;\n${site}`)
  },
  caddy(folder, port, upstream) {
    const tls = `tls ${folder}/fullchain.pem ${folder}/privkey.pem`
    const site = example('Caddyfile')
      .replace('plans.example.com {', `https://127.0.0.1:${port} {\nbind 127.0.0.1\n${tls}`)
      .replace('127.0.0.1:8080', upstream)
    return startCaddy(port, site)
  },
}

async function startProxy(name, server) {
  const [{ folder, cert: caFile }, port] = [selfSigned(), await freePort()]
  await proxies[name](folder, port, new URL(server.url).host)
  const ca = readFileSync(caFile)
  const open = async (url, { body, ...options } = {}) => {
    const path = new URL(url, server.url).pathname
    const method = body ? 'POST' : 'GET'
    const call = request({ host: '127.0.0.1', port, path, method, ca, agent: false, ...options })
    // A refusal can come, and the connection close, before the whole body has gone.
    const [response] = await once(call.on('error', () => {}).end(JSON.stringify(body)), 'response')
    return response
  }
  const outcome = async (url, options) => {
    const response = await open(url, options)
    return `${response.statusCode} ${JSON.parse(await text(response)).error ?? ''}`.trim()
  }
  await expect.poll(() => outcome('/readyz')).toBe('200')
  return { url: `https://127.0.0.1:${port}`, caFile, open, outcome }
}

for (const name of Object.keys(proxies)) {
  describe.skipIf(!findOnPath(name))(`behind the example for ${name}`, () => {
    const given = async (env) => {
      const server = await serve(env)
      return { server, ...(await startProxy(name, server)) }
    }
    const bearer = ({ capability }) => ({ headers: { authorization: `Bearer ${capability}` } })

    test("a Plan of 4 MB passes, and the limit that refuses a larger one is Planhouse's", async () => {
      const { outcome } = await given()
      const plan = (bytes) => ({ body: newSpace({ payloadCiphertext: noise(bytes) }) })
      expect(await outcome('/api/spaces', plan(4_000_000))).toBe('201')
      expect(await outcome('/api/spaces', plan(6_000_000))).toBe('413 request_too_large')
    })

    test('doctor finds nothing to mend in it', async () => {
      const { server, url, caFile } = await given()
      await server.stop()
      const { env } = await serve({ ...server.env, PLANHOUSE_PUBLIC_URL: url })
      const { stdout } = await createLaptop({ ...env, NODE_EXTRA_CA_CERTS: caFile }).run('doctor', '--json')
      const statuses = Object.fromEntries(JSON.parse(stdout).checks.map(({ check, status }) => [check, status]))
      for (const check of ['publicUrl', 'https', 'headers', 'buffering', 'bodyLimit', 'addresses']) {
        expect(statuses[check], stdout).toBe('ok')
      }
    })

    // Only Linux has a second loopback address.
    test.runIf(process.platform === 'linux')("the server sees a client's address, and not its claim", async () => {
      const { outcome } = await given({
        PLANHOUSE_CREATE_FROM: '127.0.0.2',
        PLANHOUSE_TRUSTED_PROXIES: '127.0.0.1,127.0.0.3',
      })
      const create = (localAddress, headers) => outcome('/api/spaces', { body: newSpace(), localAddress, headers })
      expect(await create('127.0.0.2')).toBe('201')
      expect(await create('127.0.0.3', { 'x-forwarded-for': '127.0.0.2' })).toBe('403 creation_refused')
    })

    test('events come as they happen, and a server that is down gives 503, never 404', async () => {
      const { server, open, outcome } = await given()
      const { reviewer } = await share(server)
      let events = ''
      const stream = await open(`${reviewer.url}/events`, bearer(reviewer))
      stream.on('error', () => {})
      stream.on('data', (chunk) => {
        events += chunk
      })
      await expect.poll(() => events).toContain('data: 1\n')
      await reviewer.comment()
      await expect.poll(() => events).toContain('data: 2\n')

      await server.stop('SIGKILL')
      const outcomes = await Promise.all([
        outcome(reviewer.url, bearer(reviewer)),
        outcome(`${reviewer.url}/lifecycle`, { ...bearer(reviewer), body: { action: 'delete' } }),
        outcome('/assets/page.js'),
      ])
      expect(outcomes).toEqual(Array(3).fill('503 unavailable'))
      await serve(server.env)
      expect(await outcome(reviewer.url, bearer(reviewer))).toBe('200')
    })
  })
}
