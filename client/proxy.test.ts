import { expect, test } from 'vitest'
import { createProxyAgent, skipsProxy } from './proxy.ts'

test.each([
  ['http://localhost:8080', '', true],
  ['http://127.0.0.1', '', true],
  ['http://[::1]:8080', '', true],
  ['http://192.0.2.7', 'example.com, 192.0.2.0/24', true],
  ['http://198.51.100.7', '192.0.2.0/24,2001:db8::/32,198.51.100.0/99', false],
  ['https://[2001:db8::7]', '192.0.2.0/24,2001:db8::/32', true],
  ['https://plans.example', '0.0.0.0/0', false],
])('%s with NO_PROXY=%j skips the proxy: %s', (url, NO_PROXY, expected) => {
  expect(skipsProxy(url, { NO_PROXY })).toBe(expected)
})

test('blank variables name no proxy', async () => {
  expect(await createProxyAgent({ HTTPS_PROXY: '', http_proxy: ' ', NO_PROXY: '*' })).toBeUndefined()
})

test('a proxy that is no URL is refused by the name of its variable, without its password', async () => {
  const error = await createProxyAgent({ HTTPS_PROXY: 'http://ada:hunter2@proxy:port' }).catch((it) => it)
  expect(error).toMatchObject({ code: 'bad_config', message: expect.stringContaining('HTTPS_PROXY') })
  expect(error.message).not.toContain('hunter2')
})
