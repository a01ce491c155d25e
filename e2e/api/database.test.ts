import { execFileSync } from 'node:child_process'
import { chmodSync, existsSync, mkdirSync, readFileSync, statSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { describe, expect, test } from 'vitest'
import { migrate } from '../../db/migrate.ts'
import { withDatabase } from '../../db/open.ts'
import { tempFolder } from '../support/cleanup.ts'
import { createDatabase } from '../support/database.ts'
import { freePort, serve } from '../support/processes.ts'
import { outcomeOf, share, tally, times } from './support/requests.ts'
import { sqlOn, startPost } from './support/wires.ts'

const migrationsFolder = 'db/migrations'

describe('migrations', () => {
  test('are applied once when several servers start together', async () => {
    const url = await createDatabase()
    const { entries } = JSON.parse(readFileSync(`${migrationsFolder}/meta/_journal.json`, 'utf8'))
    expect((await times(5, () => migrate(url, migrationsFolder))).sort()).toEqual([0, 0, 0, 0, entries.length])

    const DATABASE_URL = await createDatabase()
    const [first, second] = await times(2, () => serve({ DATABASE_URL }))
    expect(await outcomeOf((await share(first)).reviewer.via(second).get())).toBe('200')
  })

  test('of a newer version stop this one from starting', async () => {
    const DATABASE_URL = await createDatabase()
    await migrate(DATABASE_URL, migrationsFolder)
    await sqlOn(DATABASE_URL)`insert into planhouse_migrations (hash, created_at) values ('newer', ${2 ** 50})`
    await expect(serve({ DATABASE_URL })).rejects.toThrow('A newer Planhouse has upgraded this database')
  })

  test('that fail leave nothing behind', async () => {
    const DATABASE_URL = await createDatabase()
    const sql = sqlOn(DATABASE_URL)
    await sql`create table spaces (belongs_to_another_program int)`
    await expect(serve({ DATABASE_URL })).rejects.toThrow('"spaces" already exists')
    expect([...(await sql`select tablename from pg_tables where schemaname = 'public'`)]).toEqual([
      { tablename: 'spaces' },
    ])
  })
})

test('a wrong DATABASE_URL is named, and its password is not', async () => {
  const url = new URL(await createDatabase())
  url.password = 'not-the-password'
  const { message } = await serve({ DATABASE_URL: url.href, PLANHOUSE_LOG_LEVEL: 'debug' }).catch((error) => error)
  expect(message).toContain('Check DATABASE_URL')
  expect(message).not.toContain(url.password)
})

test('a command does not wait for a DATABASE_URL that is down', async () => {
  const place = { url: `postgres://127.0.0.1:${await freePort()}/planhouse`, home: tempFolder(), migrationsFolder }
  await expect(withDatabase(place, async () => {})).rejects.toMatchObject({ code: 'database_unreachable' })
})

describe('the private PostgreSQL', () => {
  const serveEmbedded = (PLANHOUSE_HOME = tempFolder()) => serve({ DATABASE_URL: '', PLANHOUSE_HOME })
  const command = (home, work) => withDatabase({ url: undefined, home, migrationsFolder }, work)
  const pidFile = (home) => join(home, 'postgres/data/postmaster.pid')
  const postgresPid = (home) => Number.parseInt(readFileSync(pidFile(home), 'utf8'), 10)
  const processes = () =>
    execFileSync('ps', ['-A', '-ww', '-o', 'pid=,ppid=,args='], { encoding: 'utf8' })
      .split('\n')
      .map((line) => /(\d+) +(\d+) (.*)/.exec(line) ?? [])
      .map(([, pid, parent, args = '']) => ({ pid: Number(pid), parent: Number(parent), args }))
  /** PostgreSQL and its watchdog. */
  const processesOn = (home) => processes().filter(({ args }) => args.includes(`-D ${home}/`))

  test('is durable, closed to the network, behind a password, and the same under any C library', async () => {
    const home = tempFolder()
    const expected = {
      fsync: 'on',
      synchronous_commit: 'on',
      full_page_writes: 'on',
      listen_addresses: '',
      server_encoding: 'UTF8',
    }
    await command(home, async (sql) => {
      const settings = await sql`select name, setting from pg_settings`.values()
      expect(Object.fromEntries(settings)).toMatchObject(expected)
      expect((await sql`select distinct datcollate from pg_database`.values()).flat()).toEqual(['C'])
      const methods = await sql`select distinct auth_method from pg_hba_file_rules order by 1`.values()
      expect(methods.flat()).toEqual(['reject', 'scram-sha-256'])
    })
    expect(statSync(join(home, 'postgres')).mode & 0o777).toBe(0o700)
    expect(processesOn(home)).toEqual([])
  })

  test('stops cleanly on SIGTERM, after the requests in flight', async () => {
    const server = await serveEmbedded()
    const home = server.env.PLANHOUSE_HOME
    const { reviewer } = await share(server)
    const stream = await reviewer.follow()
    const finish = await startPost(server, reviewer, '/comments', { ciphertext: 'in flight' })
    expect(processesOn(home)).not.toEqual([])
    server.child.kill('SIGTERM')
    await stream.ended
    expect(await finish()).toBe(201)
    expect(await server.done).toMatchObject({ code: 0, stderr: '' })
    expect(processesOn(home)).toEqual([])

    const { output } = await serve({ ...server.env, PLANHOUSE_LOG_LEVEL: 'debug' })
    expect(output.stdout).toContain('database system was shut down at')
    expect(await reviewer.comments()).toMatchObject([{ ciphertext: 'in flight' }])
  })

  test('leaves no orphan after kill -9 of the server, and keeps what was acknowledged', async () => {
    const server = await serveEmbedded()
    const { reviewer } = await share(server)
    const comments = [await reviewer.comment()]
    await server.stop('SIGKILL')
    await expect.poll(() => processesOn(server.env.PLANHOUSE_HOME)).toEqual([])
    const second = await serve(server.env)
    comments.push(await reviewer.comment())
    // This time the next start does not wait.
    await second.stop('SIGKILL')
    await serve(server.env)
    expect(await reviewer.comments()).toEqual(comments)
  })

  test('comes back after kill -9, with 503 meanwhile and every acknowledged comment', async () => {
    const server = await serveEmbedded()
    const { reviewer } = await share(server)
    const replies = await times(20, () => reviewer.post('/comments', { ciphertext: 'x' }))
    process.kill(postgresPid(server.env.PLANHOUSE_HOME), 'SIGKILL')
    await expect
      .poll(async () => {
        replies.push(await reviewer.post('/comments', { ciphertext: 'x' }))
        return Object.keys(tally(replies)).length > 1 && replies.at(-1).outcome
      })
      .toBe('201')
    expect(Object.keys(tally(replies))).toEqual(['201', '503 unavailable'])
    expect(await reviewer.comments()).toEqual(expect.arrayContaining(replies.flatMap(({ body }) => body.comment ?? [])))
  })

  test('starts unaided after a power cut, though another program now has its pid', async () => {
    const server = await serveEmbedded()
    const home = server.env.PLANHOUSE_HOME
    const { reviewer } = await share(server)
    const comment = await reviewer.comment()
    const backends = processes().filter(({ parent }) => parent === postgresPid(home))
    const victims = [...processesOn(home), ...backends, server.child]
    for (const signal of ['SIGSTOP', 'SIGKILL']) for (const { pid } of victims) process.kill(pid, signal)
    await server.done
    writeFileSync(pidFile(home), readFileSync(pidFile(home), 'utf8').replace(/^\d+/, process.pid))
    const { output } = await serve({ ...server.env, PLANHOUSE_LOG_LEVEL: 'debug' })
    expect(output.stdout).toContain('automatic recovery in progress')
    expect(await reviewer.comments()).toEqual([comment])
  })

  test('is replaced if it outlives both its server and its watchdog', async () => {
    const server = await serveEmbedded()
    const home = server.env.PLANHOUSE_HOME
    const orphan = postgresPid(home)
    for (const { pid } of processesOn(home)) if (pid !== orphan) process.kill(pid, 'SIGKILL')
    await server.stop('SIGKILL')
    await (await serve(server.env)).stop()
    expect(processesOn(home)).toEqual([])
  })

  test('works in a home whose path is too long for a socket, or odd', async () => {
    const parent = tempFolder()
    chmodSync(parent, 0o711)
    const home = join(parent, `team's "plans", 計画 $HOME ${'long'.repeat(30)}`)
    await share(await serveEmbedded(home))
    expect(await command(home, (sql) => sql`select from spaces`)).toHaveLength(1)
  })

  test('is made anew after a first start that was cut short', async () => {
    const home = tempFolder()
    mkdirSync(join(home, 'postgres/data.new/base'), { recursive: true })
    expect(await command(home, (sql) => sql`select from spaces`)).toHaveLength(0)
  })

  test('names the PostgreSQL that its folder needs', async () => {
    const home = tempFolder()
    mkdirSync(join(home, 'postgres/data'), { recursive: true })
    writeFileSync(join(home, 'postgres/data/PG_VERSION'), '99\n')
    await expect(serveEmbedded(home)).rejects.toThrow('needs PostgreSQL 99, which made its data folder')
  })

  test('has one serve, and a second is refused by name', async () => {
    const home = tempFolder()
    const starts = await Promise.allSettled([serveEmbedded(home), serveEmbedded(home)])
    const [server] = starts.flatMap(({ value }) => value ?? [])
    expect(starts.flatMap(({ reason }) => reason?.message ?? [])).toEqual([
      expect.stringContaining(`Another Planhouse is serving from ${home}`),
    ])
    await share(server)
  })

  test('is shared by commands that start together, and stops after the last', async () => {
    const home = tempFolder()
    const arrived = []
    await times(4, () =>
      command(home, async (sql) => {
        arrived.push((await sql`select pg_postmaster_start_time()::text`.values())[0][0])
        await expect.poll(() => arrived.length).toBe(4)
      }),
    )
    expect(new Set(arrived).size).toBe(1)
    expect(existsSync(pidFile(home))).toBe(false)
  })

  test('passes from a command to serve and on to another command without a break', async () => {
    const home = tempFolder()
    const [server, pid] = await command(home, async () => [await serveEmbedded(home), postgresPid(home)])
    await share(server)
    await command(home, async (sql) => {
      expect((await server.stop()).code).toBe(0)
      expect(await sql`select from spaces`).toHaveLength(1)
      expect(postgresPid(home)).toBe(pid)
    })
    expect(processesOn(home)).toEqual([])
  })
})
