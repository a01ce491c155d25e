import { join } from 'node:path'
import { expect, test } from 'vitest'
import { freePort, serve } from '../support/processes.ts'
import { author } from './people.ts'

/** An owner whose PLANHOUSE_HOME is the working folder, with this config.jsonc in it. */
function owner(config, env = {}) {
  const laptop = author('', { PLANHOUSE_HOME: '.', ...env })
  laptop.write('config.jsonc', config)
  return { ...laptop, file: expect.stringMatching(/\/config\.jsonc$/) }
}

test('later wins: defaults, the file, the environment, flags; and each value says where it came from', async () => {
  const config =
    '\ufeff{\r\n// ours\r\n"port": 1, "retentionDays": 1, "writesPerMinute": "1", "logLevel": "WARN ",\r\n}'
  const { json, file } = owner(config, { PLANHOUSE_PORT: '2', PLANHOUSE_RETENTION_DAYS: '2' })
  expect(await json('config', 'get', '--port', '3')).toMatchObject({
    host: { value: '127.0.0.1', source: 'default' },
    writesPerMinute: { value: 1, source: file },
    logLevel: { value: 'warn' },
    retentionDays: { value: 2, source: 'PLANHOUSE_RETENTION_DAYS' },
    port: { value: 3, source: '--port' },
    publicUrl: { value: 'http://127.0.0.1:3' },
  })
})

test("a Plan Server's variables work, give way to ours, and put our data beside its file", async () => {
  const { json } = author('', {
    PLANHOUSE_HOME: '',
    PLANHOUSE_IN_IMAGE: '1',
    RUNWIELD_REMOTE_DB_PATH: '/srv/plans/spaces.sqlite',
    RUNWIELD_REMOTE_PORT: '9000',
    PORT: '9001',
    RUNWIELD_REMOTE_RETENTION_DAYS: '7',
    PLANHOUSE_RETENTION_DAYS: '9',
  })
  expect(await json('config', 'get')).toMatchObject({
    home: { value: '/srv/plans' },
    host: { value: '0.0.0.0' },
    publicUrl: { value: 'http://localhost:9000' },
    retentionDays: { value: 9 },
  })
})

test.each([
  ['an unknown key', '{"retention_days": 3}', {}, /config\.jsonc: unknown key "retention_days".*"retentionDays"/],
  ['a bad value', '{"port": "eighty"}', {}, /config\.jsonc: "port" must be a whole number/],
  ['a key given twice', '{"port": 80,\n"port": 81}', {}, /config\.jsonc, line 2: "port" is given twice/],
  ['broken JSON', '{\n"port": 80\n"host": "::"}', {}, /config\.jsonc, line 3: comma expected/],
  ['a list', '[]', {}, /config\.jsonc must hold one object/],
  ['a bad variable', '', { RUNWIELD_REMOTE_PORT: '70000' }, /RUNWIELD_REMOTE_PORT must be .* 65535/],
  ['a misspelt variable', '', { PLANHOUSE_RETENTION_DAY: '3' }, /Did you mean PLANHOUSE_RETENTION_DAYS/],
  ['a missing secret file', '', { DATABASE_URL_FILE: 'absent' }, /Cannot read the file in DATABASE_URL_FILE/],
])('%s stops start-up, and is named', async (_, config, env, message) => {
  expect(await owner(config, env).refusal('serve')).toMatch(message)
})

test('--config names another file, which must exist', async () => {
  const { write, json, refusal } = owner('{"port": 1}')
  expect(await refusal('config', 'get', '--config', 'other.jsonc')).toContain('no file')
  write('other.jsonc', '{"$schema": "./config.schema.json", "port": 2}')
  expect(await json('config', 'get', 'port', '--config', 'other.jsonc')).toMatchObject({ value: 2 })
  expect(await refusal('config', 'get', 'prot')).toContain('Did you mean "port"')
})

test('a secret is masked, and a bad one is not repeated', async () => {
  const { stdout } = await owner('', { DATABASE_URL: 'postgres://ada:SECRET@db/plans' }).run('config', 'get')
  expect(stdout).toMatch(/databaseUrl +\*+ +DATABASE_URL/)
  expect(stdout + (await owner('{"databaseUrl": "SECRET"}').refusal('config', 'get'))).not.toContain('SECRET')
})

test('a server takes its database from a secret file, and health follows its port', async () => {
  const first = await serve()
  const { write, cwd } = author()
  write('secret', `\ufeff${first.env.DATABASE_URL}\r\n`)
  const ada = author()
  const { reviewerUrl } = await ada.json('share', 'plan.md', '--server', first.url)
  const second = await serve({ DATABASE_URL: '', DATABASE_URL_FILE: join(cwd, 'secret') })
  expect(await ada.json('pull', reviewerUrl.replace(first.url, second.url))).toMatchObject({ revision: 1 })
  expect(await author('', second.env).json('health')).toEqual({ ready: true, url: second.url })
  expect(await ada.refusal('health', '--port', String(await freePort()))).toContain('Cannot reach')
})
