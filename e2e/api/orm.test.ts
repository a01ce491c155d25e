import { inspect } from 'node:util'
import { eq } from 'drizzle-orm'
import { bigint, boolean, pgTable, text } from 'drizzle-orm/pg-core'
import { PostgresError } from 'postgres'
import { expect, test } from 'vitest'
import { connect } from '../../db/connection.ts'
import { orm } from '../../db/orm.ts'
import { bytes, json, time } from '../../db/schema/columns.ts'
import { atEnd } from '../support/cleanup.ts'
import { createDatabase } from '../support/database.ts'

const samples = pgTable('samples', {
  name: text('name').primaryKey(),
  seenAt: time('seen_at'),
  isOn: boolean('is_on'),
  size: bigint('size', { mode: 'number' }),
  tags: text('tags').array(),
  data: bytes('data'),
  details: json('details'),
})

async function givenTable() {
  const sql = connect(await createDatabase())
  atEnd(() => sql.end())
  await sql`
    create table samples (
      name text primary key, seen_at timestamptz, is_on boolean, size bigint, tags text[], data bytea, details jsonb
    )`
  return sql
}

test('the builder and raw queries read the same values', async () => {
  const sql = await givenTable()
  const row = {
    name: 'first',
    seenAt: new Date('2030-02-03T04:05:06.789Z'),
    isOn: true,
    size: 2 ** 40,
    tags: ['a,b', 'c"d', 'NULL'],
    data: Buffer.from([0, 255]),
    details: { some_key: [1] },
  }
  await sql.begin((tx) => orm(tx).insert(samples).values(row))
  expect(await orm(sql).select().from(samples).where(eq(samples.seenAt, row.seenAt))).toEqual([row])
  expect([...(await sql`select * from samples`)]).toEqual([row])
})

test("a failed query gives the database's own error, without its parameters", async () => {
  const sql = await givenTable()
  await sql`alter table samples drop column size`
  const error = await orm(sql)
    .insert(samples)
    .values({ name: 'a secret' })
    .catch((cause) => cause)
  expect(error).toBeInstanceOf(PostgresError)
  expect(inspect(error)).not.toContain('a secret')
})
