import { existsSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { tempFolder } from '../support/cleanup.ts'
import { freePort, serve } from '../support/processes.ts'
import { create, newSpace, noise, outcomeOf, request, share } from './support/requests.ts'
import { rawConnection } from './support/wires.ts'

const server = await serve({ PLANHOUSE_PUBLIC_URL: 'https://tools.example/team/plans/' })
const logOf = ({ output }) =>
  output.stdout
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line))

describe('a public URL with a path', () => {
  test.each([
    ['keeps', '/team/plans'],
    ['strips', ''],
  ])('works behind a proxy that %s it', async (_, prefix) => {
    const base = { url: server.url + prefix }
    const { space, reviewer } = await share(base)
    expect((await reviewer.get()).body).toEqual(space)
    await (await reviewer.follow()).reaches(1)
    for (const path of ['/', '/healthz', '/readyz', '/openapi.json', `/p/${space.spaceId}`]) {
      expect(await outcomeOf(request(base.url + path)), path).toBe('200')
    }
  })

  test.each(['/plans', '/team/plans/team/plans', '/'])(
    'does not let the slip "%s" look like a deleted Plan',
    async (slip) => {
      const lost = (await share(server)).maintainer.via({ url: server.url + slip })
      expect(await outcomeOf(lost.get())).toBe('400 wrong_path')
      expect(await outcomeOf(lost.post('/lifecycle', { action: 'delete' }))).toBe('400 wrong_path')
    },
  )
})

describe('security headers', () => {
  const expected = {
    'content-security-policy': expect.stringMatching(/^default-src 'none'.*frame-ancestors 'none'/),
    'referrer-policy': 'no-referrer',
    'x-content-type-options': 'nosniff',
    'x-frame-options': 'DENY',
  }

  test('are on results, refusals, pages and streams', async () => {
    const { space, reviewer } = await share(server)
    const paths = ['/', '/healthz', '/openapi.json', '/nothing', '/assets/nothing.js', '/p/x', `/p/${space.spaceId}/`]
    const replies = await Promise.all([
      ...paths.map((path) => request(server.url + path)),
      ...['HEAD', 'OPTIONS', 'GET'].map((method) => request(reviewer.url, { method })),
      create(server),
      reviewer.get(),
      reviewer.follow(),
    ])
    for (const { headers } of replies) {
      expect(Object.fromEntries(headers)).toMatchObject(expected)
      expect(headers.has('access-control-allow-origin')).toBe(false)
    }
  })

  test.each([
    ['that is not HTTP', 'Hello\r\n\r\n'],
    ['with no Host', 'GET /healthz HTTP/1.1\r\n\r\n'],
    ['with a bad Host', 'GET /healthz HTTP/1.1\r\nHost: a b\r\n\r\n'],
    ['with an unknown Expect', 'GET /nothing HTTP/1.1\r\nHost: test\r\nExpect: wonders\r\n\r\n'],
    ['with too long a head', `GET /healthz HTTP/1.1\r\nHost: test\r\nCookie: ${'x'.repeat(20_000)}\r\n\r\n`],
  ])('are on the refusal of a request %s', async (_, text) => {
    const connection = await rawConnection(server)
    connection.write(text)
    await expect.poll(connection.received).toMatch(/^HTTP\/1.1 4.*"message"/s)
    const headers = [...connection.received().matchAll(/^([\w-]+): (.*)\r$/gm)].map(([, name, value]) => [name, value])
    expect(Object.fromEntries(headers)).toMatchObject(expected)
  })
})

test('the OpenAPI document describes the routes that are served', async () => {
  const { body: document } = await request(`${server.url}/openapi.json`)
  expect(document).toMatchObject({ openapi: '3.1.0', servers: [{ url: 'https://tools.example/team/plans' }] })
  const { parameters, requestBody, responses, security } = document.paths['/api/spaces/{spaceId}/revisions'].post
  expect(security).toEqual([{ capability: ['maintainer'] }])
  expect(parameters).toMatchObject([{ name: 'spaceId', in: 'path', required: true }])
  expect(requestBody.content['application/json'].schema).toMatchObject({
    required: ['payloadCiphertext'],
    properties: { payloadCiphertext: { type: 'string' }, expectedRevision: { type: 'integer', minimum: 1 } },
  })
  expect(responses[201].content['application/json'].schema.required).toEqual(['revision'])

  const operations = Object.entries(document.paths)
    .filter(([path]) => path.startsWith('/api/spaces/{'))
    .flatMap(([path, methods]) => Object.keys(methods).map((method) => [method, path]))
  expect(operations).toHaveLength(22)
  for (const [method, path] of operations) {
    expect(await outcomeOf(request(server.url + path.replace(/\{\w+\}/g, '1'), { method })), path).toBe(
      '401 unauthorized',
    )
  }
})

test('a port in use is named', async () => {
  const { PLANHOUSE_PORT } = server.env
  await expect(serve({ PLANHOUSE_PORT })).rejects.toThrow(`127.0.0.1:${PLANHOUSE_PORT}: another program uses that port`)
})

describe("a deployment of RunWield's Plan Server", () => {
  test('works with its own variables, and the data goes beside its database path', async () => {
    const [volume, port] = [tempFolder(), await freePort()]
    await serve({
      PLANHOUSE_HOME: '',
      PLANHOUSE_PORT: '',
      DATABASE_URL: '',
      RUNWIELD_REMOTE_HOST: '127.0.0.1',
      RUNWIELD_REMOTE_PORT: String(port),
      RUNWIELD_REMOTE_DB_PATH: join(volume, 'spaces.sqlite'),
      RUNWIELD_REMOTE_MAX_REQUEST_BYTES: '1024',
      RUNWIELD_REMOTE_RETENTION_DAYS: '2',
    })
    const moved = { url: `http://127.0.0.1:${port}` }
    const { space } = await share(moved)
    expect(Date.parse(space.expiresAt) - Date.parse(space.createdAt)).toBe(2 * 86_400_000)
    expect(await outcomeOf(create(moved, newSpace({ payloadCiphertext: noise(1024) })))).toBe('413 request_too_large')
    expect(existsSync(join(volume, 'postgres/data'))).toBe(true)
  })

  test.each([
    ['RUNWIELD_REMOTE_MAX_REQUEST_BYTES', '1023'],
    ['RUNWIELD_REMOTE_RETENTION_DAYS', '3651'],
  ])('does not start with %s=%s', async (name, value) => {
    await expect(serve({ [name]: value })).rejects.toThrow(`${name} must be a whole number`)
  })
})

test('SIGHUP takes up new settings, and a bad file is logged once and changes nothing', async () => {
  const running = await serve()
  const reload = async (text, message) => {
    writeFileSync(join(running.env.PLANHOUSE_HOME, 'config.jsonc'), text)
    running.child.kill('SIGHUP')
    await expect.poll(() => running.output.stdout).toContain(message)
  }
  const { reviewer } = await share(running)
  await reload('{ "createFrom": "none", "retensionDays": 7 }', 'Not reloaded')
  expect(await outcomeOf(create(running))).toBe('201')
  await reload('{ "createFrom": "none", "retentionDays": 7, "host": "localhost", /* later */ }', 'Settings reloaded')
  expect(await outcomeOf(create(running))).toBe('403 creation_refused')
  expect((await reviewer.get()).body).toHaveProperty('expiresAt')
  const log = logOf(running)
  expect(log.filter(({ level }) => level === 'error')).toMatchObject([
    { cause: expect.stringContaining('"retentionDays"') },
  ])
  expect(log).toContainEqual(expect.objectContaining({ level: 'warn', settings: expect.arrayContaining(['host']) }))
})
