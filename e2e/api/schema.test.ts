import { readdirSync } from 'node:fs'
import { createRequire } from 'node:module'
import { expect, test } from 'vitest'
import { connect } from '../../db/connection.ts'
import { migrate } from '../../db/migrate.ts'
import { atEnd } from '../support/cleanup.ts'
import { createDatabase } from '../support/database.ts'

// Its ES module build calls `require`, and so cannot be imported.
const { generateDrizzleJson, generateMigration } = createRequire(import.meta.url)('drizzle-kit/api')

async function declaredSchema() {
  const modules = await Promise.all(
    readdirSync('db/schema').map((file) => import(`../../db/schema/${file.slice(0, -3)}.ts`)),
  )
  return generateDrizzleJson(Object.assign({}, ...modules))
}

/** Every column, constraint and index, as PostgreSQL itself words them. */
async function catalogOf(url) {
  const sql = connect(url)
  atEnd(() => sql.end())
  const rows = await sql`
    with own as (
      select oid, relname from pg_class
      where relkind = 'r' and relnamespace = 'public'::regnamespace and relname <> 'planhouse_migrations'
    )
    select format('%s.%s %s, not null: %s, default: %s', relname, attname, format_type(atttypid, atttypmod), attnotnull,
      pg_get_expr(adbin, adrelid)) as line
    from own join pg_attribute on attrelid = own.oid left join pg_attrdef on (adrelid, adnum) = (attrelid, attnum)
    where attnum > 0 and not attisdropped
    union all
    select format('%s %s %s', relname, conname, pg_get_constraintdef(pg_constraint.oid))
    from own join pg_constraint on conrelid = own.oid where contype <> 'n'
    union all
    select pg_get_indexdef(indexrelid) from own join pg_index on indrelid = own.oid`
  return rows.map(({ line }) => line).sort()
}

test('the migrations build exactly the tables that db/schema declares', async () => {
  const [migrated, declared] = [await createDatabase(), await createDatabase()]
  await migrate(migrated, 'db/migrations')
  const sql = connect(declared)
  for (const statement of await generateMigration(generateDrizzleJson({}), await declaredSchema())) {
    await sql.unsafe(statement)
  }
  await sql.end()
  const catalog = await catalogOf(migrated)
  expect(catalog).toContainEqual(expect.stringMatching(/^spaces\.id uuid/))
  expect(catalog).toEqual(await catalogOf(declared))
})
