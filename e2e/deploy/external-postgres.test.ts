// A PostgreSQL that is someone else's: with other defaults, other users, TLS, or a pooler in front.
import { execFileSync, spawn } from 'node:child_process'
import { randomBytes } from 'node:crypto'
import { once } from 'node:events'
import { chmodSync, readFileSync, writeFileSync } from 'node:fs'
import { connect as connectTo, createServer } from 'node:net'
import { join } from 'node:path'
import { TLSSocket } from 'node:tls'
import { describe, expect, test } from 'vitest'
import { findOnPath } from '../../db/embedded/install-command.js'
import { outcomeOf, share } from '../api/support/requests.ts'
import { outsiderOn } from '../backup/given.ts'
import { selfSigned } from '../support/certificate.ts'
import { atEnd, tempFolder } from '../support/cleanup.ts'
import { createDatabase } from '../support/database.ts'
import { createLaptop, freePort, serve } from '../support/processes.ts'
import { examine } from '../watch/examine.ts'

async function givenDatabase() {
  const url = new URL(await createDatabase())
  const host = url.searchParams.get('host') ?? url.hostname
  const port = Number(url.port || 5432)
  return { url, name: url.pathname.slice(1), host, port, sql: outsiderOn({ DATABASE_URL: url.href }) }
}

test('times are right whatever date style and zone the database has', async () => {
  const { url, name, sql } = await givenDatabase()
  await sql.unsafe(
    `alter database ${name} set datestyle = 'SQL, DMY'; alter database ${name} set timezone = 'Asia/Kathmandu'`,
  )
  const { reviewer } = await share(await serve({ DATABASE_URL: url.href }))
  await sql`update spaces set created_at = '2021-02-03T04:05:06Z', retained_until = '2099-01-31T00:00:00Z', version = 9`
  expect((await reviewer.get()).body).toMatchObject({
    createdAt: '2021-02-03T04:05:06.000Z',
    expiresAt: '2099-01-31T00:00:00.000Z',
  })
})

test('a user with a schema of their own, and a password with "@" and "#", can serve, back up and restore', async () => {
  const user = `user_${randomBytes(6).toString('hex')}`
  const admin = (await givenDatabase()).sql
  await admin.unsafe(`create role ${user} login password 'left@mid#right'`)
  atEnd(() => admin.unsafe(`drop role ${user}`))
  const { url, sql } = await givenDatabase()
  await sql.unsafe(`create schema authorization ${user}`)
  const server = await serve({
    DATABASE_URL: `postgres://${user}:left@mid#right@${url.host}${url.pathname}${url.search}`,
  })
  const { reviewer } = await share(server)
  const owner = createLaptop(server.env)
  await owner.json('backup', 'file')
  await server.stop()
  expect(await owner.json('restore', 'file', '--overwrite')).toMatchObject({ spaces: 1, isContinuous: true })
  await serve(server.env)
  expect(await outcomeOf(reviewer.get())).toBe('200')
  expect(await sql`select from pg_tables where schemaname = 'public'`).toHaveLength(0)
})

test.each(['serve', 'doctor', 'report'])('%s prints no part of a password that holds a "/"', async (command) => {
  const port = await freePort()
  const env = { DATABASE_URL: `postgres://ada:wren@127.0.0.1/kite@127.0.0.1:${port}/x`, PLANHOUSE_PORT: String(port) }
  const { code, stdout, stderr } = await createLaptop(env).run(command)
  expect([code, stdout + stderr]).toEqual([1, expect.stringContaining('write "/" as %2F')])
  expect(stdout + stderr).not.toMatch(/wren|kite/)
})

/** Stands for a PostgreSQL that takes only TLS. It answers the protocol's request for that, and passes the rest on. */
async function behindTls({ url, host, port }) {
  const { key, cert } = selfSigned('DNS:localhost')
  const sslRequestCode = 80877103
  const front = createServer((client) => {
    client.on('error', () => {})
    client.once('data', (request) => {
      if (request.readUInt32BE(4) !== sslRequestCode) return client.destroy()
      client.write('S')
      const secure = new TLSSocket(client, { isServer: true, key: readFileSync(key), cert: readFileSync(cert) })
      const database = connectTo(host.startsWith('/') ? { path: join(host, `.s.PGSQL.${port}`) } : { host, port })
      secure.on('error', () => database.destroy())
      database.on('error', () => secure.destroy())
      secure.pipe(database).pipe(secure)
    })
  })
  await once(front.listen(0, '127.0.0.1'), 'listening')
  atEnd(() => front.close())
  // PostgreSQL itself sees no TLS, so there is no channel for the password exchange to be bound to.
  const at = (name) =>
    `postgres://${url.username}:${url.password}@${name}:${front.address().port}${url.pathname}?channel_binding=disable`
  return { at, cert }
}

test('TLS is used without being asked for, and verify-full checks the authority and the name', async () => {
  const { at, cert } = await behindTls(await givenDatabase())
  const outcome = async (DATABASE_URL) => (await createLaptop({ DATABASE_URL }).run('people', 'list')).code
  const verified = `&sslmode=verify-full&sslrootcert=${cert}`
  expect(await outcome(at('127.0.0.1'))).toBe(0)
  expect(await outcome(at('localhost') + verified)).toBe(0)
  expect(await outcome(at('127.0.0.1') + verified)).toBe(1)
  expect(await outcome(`${at('localhost')}&sslmode=verify-full`)).toBe(1)
})

describe.runIf(findOnPath('pgbouncer'))('PgBouncer', () => {
  async function behindPooler(...settings) {
    const [{ url, name, host, port }, folder, ownPort] = [await givenDatabase(), tempFolder(), await freePort()]
    const lines = [
      '[databases]',
      `${name} = host=${host} port=${port} user=${url.username} password=${url.password}`,
      '[pgbouncer]',
      'listen_addr = 127.0.0.1',
      `listen_port = ${ownPort}`,
      'unix_socket_dir =',
      'auth_type = any',
      ...settings,
    ]
    writeFileSync(join(folder, 'pgbouncer.ini'), lines.join('\n'))
    chmodSync(folder, 0o755)
    // PgBouncer refuses to run as root. The private PostgreSQL's socket is open only to its own user.
    const user = process.getuid() === 0 && host.startsWith('/') ? execFileSync('stat', ['-Lc', '%U', host]) : 'nobody'
    const flags = process.getuid() === 0 ? ['-u', String(user).trim()] : []
    const child = spawn(findOnPath('pgbouncer'), [...flags, join(folder, 'pgbouncer.ini')])
    atEnd(() => child.kill('SIGQUIT'))
    let log = ''
    child.stderr.on('data', (text) => (log += text))
    await expect.poll(() => log).toContain('process up')
    return { DATABASE_URL: `postgres://${url.username}@127.0.0.1:${ownPort}/${name}` }
  }
  const ignored = /ignore_startup_parameters = [\w,]+/.exec(readFileSync('docs/deploy.md', 'utf8'))[0]

  test('in transaction mode is named at start-up and by doctor', async () => {
    const env = await behindPooler('pool_mode = transaction', ignored)
    await expect(serve(env)).rejects.toThrow('pooler in transaction or statement mode')
    const { database } = await examine({ ...env, PLANHOUSE_PORT: String(await freePort()) })
    expect(database).toMatchObject({ status: 'failure', message: expect.stringContaining('pooler in transaction') })
  })

  test('in session mode works with the setting from the docs, and is told of it otherwise', async () => {
    await expect(serve(await behindPooler())).rejects.toThrow('ignore_startup_parameters = lock_timeout')
    const server = await serve(await behindPooler(ignored))
    await share(server)
    expect((await examine(server.env)).problems).toEqual({})
  })
})
