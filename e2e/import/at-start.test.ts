import { randomUUID } from 'node:crypto'
import { writeFileSync } from 'node:fs'
import { dirname } from 'node:path'
import { expect, test } from 'vitest'
import { lockImports } from '../../db/import/imports.ts'
import { holder, outcomeOf } from '../api/support/requests.ts'
import { freePort, serve, startCommand } from '../support/processes.ts'
import { around, oldDatabase } from './given.ts'
import { OldDatabase } from './old-database.ts'

const importsIn = (...servers) =>
  servers.flatMap(({ output }) => output.stdout.match(/Importing the Plans/g) ?? []).length

test('a database on the volume is imported once, and again only if the old server wrote to it', async () => {
  const old = oldDatabase()
  const space = old.share()
  const first = await serve({ PLANHOUSE_HOME: dirname(old.close()), DATABASE_URL: '' })
  const statusOf = ({ id, reviewer }) => outcomeOf(holder(first, id, reviewer).get())
  expect(await statusOf(space)).toBe('200')
  await first.stop()
  const second = await serve(first.env)
  await second.stop()
  expect([importsIn(first), importsIn(second)]).toEqual([1, 0])

  const again = new OldDatabase(old.path)
  const added = again.share()
  again.close()
  await serve(first.env)
  expect(await statusOf(added)).toBe('200')
})

test('two servers that start together answer 503, never 404, until one of them has imported', async () => {
  const old = oldDatabase()
  const { id, reviewer } = old.share()
  const earlier = await serve()
  await earlier.stop()
  const { DATABASE_URL } = earlier.env
  const ports = [await freePort(), await freePort()]
  const ask = () =>
    Promise.all(ports.map((port) => outcomeOf(holder({ url: `http://127.0.0.1:${port}` }, id, reviewer).get())))
  const variables = ['RUNWIELD_REMOTE_DB_PATH', 'RUNWIELD_WORKSPACE_REMOTE_DB_PATH']
  old.close()

  const { starting } = await around(earlier).sql.begin(async (tx) => {
    await lockImports(tx)
    const servers = variables.map((name, index) =>
      serve({ DATABASE_URL, PLANHOUSE_PORT: `${ports[index]}`, [name]: old.path }),
    )
    const waiting = () => tx`
      select from pg_locks where locktype = 'advisory' and not granted and objid in (
        select objid from pg_locks where pid = pg_backend_pid()
      ) and database = (select oid from pg_database where datname = current_database())`
    await expect.poll(waiting, { timeout: 30_000 }).toHaveLength(2)
    expect(await ask()).toEqual(['503 unavailable', '503 unavailable'])
    return { starting: Promise.all(servers) }
  })
  expect(importsIn(...(await starting))).toBe(1)
  expect(await ask()).toEqual(['200', '200'])
})

test('a server without the file answers 503 while another imports it', async () => {
  const earlier = await serve()
  await earlier.stop()
  const { starting } = await around(earlier).sql.begin(async (tx) => {
    await lockImports(tx)
    const server = startCommand(['serve', '--no-exporters'], { env: earlier.env })
    await expect.poll(() => server.output.stdout).toMatch(/Waiting for an import|is serving/)
    expect(await outcomeOf(holder(earlier, randomUUID(), 'any').get())).toBe('503 unavailable')
    return { starting: server }
  })
  await expect.poll(() => starting.output.stdout).toContain('is serving')
})

test('a server that cannot import the file does not serve', async () => {
  const path = oldDatabase().close()
  writeFileSync(path, Buffer.from('SQLite format 3\0'.padEnd(4096, '\x10')))
  await expect(serve({ RUNWIELD_REMOTE_DB_PATH: path })).rejects.toThrow(/is damaged.*\nPlanhouse does not start/)
})
