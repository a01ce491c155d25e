import { describe, expect, test } from 'vitest'
import { selfSigned } from '../support/certificate.ts'
import { freePort, serve } from '../support/processes.ts'
import { hasNginx, startNginx } from '../support/proxies.ts'
import { examine } from './examine.ts'

const port = await freePort()
const PLANHOUSE_PUBLIC_URL = `http://127.0.0.1:${port}/plans`
const server = await serve({ PLANHOUSE_PUBLIC_URL })

const forwarding = 'proxy_set_header X-Forwarded-For $proxy_add_x_forwarded_for;'
const proxy = (lines = forwarding, { limit = '5m', target = server.url } = {}) =>
  `client_max_body_size ${limit}; location /plans/ { proxy_pass ${target}; ${lines} }`
const behindNginx = (site, listenOptions = '') =>
  startNginx(
    port,
    `proxy_cache_path cache keys_zone=replies:1m; server { listen 127.0.0.1:${port} ${listenOptions}; ${site} }`,
  )

describe.skipIf(!hasNginx)('doctor, through nginx', () => {
  test.each([
    ['keeps the path', proxy()],
    ['strips the path', proxy(forwarding, { target: `${server.url}/` })],
    ['replaces X-Forwarded-For', proxy('proxy_set_header X-Forwarded-For $remote_addr;')],
    ['compresses everything', proxy(`${forwarding} gzip on; gzip_types text/event-stream;`)],
  ])('finds nothing wrong with a proxy that %s', async (_, config) => {
    await behindNginx(config)
    const found = await examine(server.env)
    expect(found.problems).toEqual({})
    for (const check of ['publicUrl', 'headers', 'buffering', 'bodyLimit', 'addresses']) {
      expect(found[check].status, check).toBe('ok')
    }
  })

  const caching = 'proxy_cache replies; proxy_cache_valid 200 1m; proxy_ignore_headers Cache-Control;'
  const believing = `set $who $http_x_forwarded_for; if ($who = '') { set $who $remote_addr; }
    proxy_set_header X-Forwarded-For $who;`
  test.each([
    ['has the default body limit', proxy(forwarding, { limit: '1m' }), 'bodyLimit', 'client_max_body_size 5m'],
    ['hides its clients', proxy(''), 'addresses', '$proxy_add_x_forwarded_for'],
    ['believes its clients', proxy(believing), 'addresses', 'claim any address'],
    ['buffers', proxy(`${forwarding} proxy_ignore_headers X-Accel-Buffering;`), 'buffering', 'proxy_buffering off'],
    ['drops a header', proxy(`${forwarding} proxy_set_header Authorization "";`), 'headers', 'authorization'],
    ['caches', proxy(forwarding + caching), 'headers', 'proxy_cache off'],
    ['replaces errors', proxy(`${forwarding} proxy_intercept_errors on; error_page 401 /gone;`), 'headers', 'refusals'],
    ['answers 404', 'return 404;', 'publicUrl', 'wipes its keys'],
    ['serves another site', 'return 200 "Welcome";', 'publicUrl', `The server runs at ${server.url}`],
    ['redirects', 'return 301 /moved$request_uri;', 'publicUrl', '/moved/plans, and wld follows no redirect'],
    ['asks for a password', 'return 401;', 'publicUrl', 'own sign-in'],
  ])('fails a proxy that %s, for that alone', async (_, config, check, advice) => {
    await behindNginx(config)
    const found = await examine(server.env)
    expect(found).toMatchObject({ code: 1, [check]: { fix: expect.any(String) } })
    expect(found.problems).toEqual({ [check]: 'failure' })
    expect(found[check].message + found[check].fix).toContain(advice)
  })

  test('warns of a proxy that removes the security headers', async () => {
    await behindNginx(proxy(`${forwarding} proxy_hide_header Referrer-Policy;`))
    expect((await examine(server.env)).headers).toMatchObject({
      status: 'warning',
      message: expect.stringContaining('referrer-policy'),
    })
  })

  test('fails a public URL that leads to another Planhouse', async () => {
    await behindNginx(proxy(forwarding, { target: (await serve({ PLANHOUSE_PUBLIC_URL })).url }))
    expect((await examine(server.env)).publicUrl).toMatchObject({
      status: 'failure',
      message: expect.stringContaining('another database'),
    })
  })

  test("takes a replica for this installation, and judges by that server's own settings", async () => {
    const { DATABASE_URL } = server.env
    const settings = { PLANHOUSE_TRUSTED_PROXIES: 'none', PLANHOUSE_MAX_REQUEST_BYTES: '7000000' }
    const replica = await serve({ DATABASE_URL, PLANHOUSE_PUBLIC_URL, ...settings })
    await behindNginx(proxy(forwarding, { target: replica.url }))
    const found = await examine(server.env)
    expect(found.problems).toEqual({ addresses: 'failure', bodyLimit: 'failure' })
    expect(found.addresses.fix).toBe('Add 127.0.0.1 to PLANHOUSE_TRUSTED_PROXIES.')
    expect(found.bodyLimit.fix).toContain('7m')
  })

  test('accepts a certificate only once it is trusted', async () => {
    const { key, cert } = selfSigned()
    const secure = await serve({ PLANHOUSE_PUBLIC_URL: PLANHOUSE_PUBLIC_URL.replace('http', 'https') })
    const tls = `ssl_certificate ${cert}; ssl_certificate_key ${key};`
    await behindNginx(tls + proxy(forwarding, { target: secure.url }), 'ssl')
    expect((await examine(secure.env)).problems).toEqual({ publicUrl: 'failure', https: 'failure' })
    const trusting = await examine({ ...secure.env, NODE_EXTRA_CA_CERTS: cert })
    expect([trusting.problems, trusting.https.status]).toEqual([{}, 'ok'])
  })
})
