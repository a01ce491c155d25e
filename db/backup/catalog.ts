import type { Queryable } from '../connection.ts'
import type { Head } from './format.ts'

/** Lists the columns of each table that COPY can fill. */
export function describeTables(sql: Queryable, names: string[]): Promise<Head['tables']> {
  return sql`
    select name, array(
      select attname::text from pg_attribute
      where attrelid = quote_ident(name)::regclass and attnum > 0 and not attisdropped and attgenerated = ''
      order by attnum
    ) as columns
    from unnest(${names}::text[]) as name`
}

/** Lists the sequences of the tables' serial columns. An unused sequence has the value 0. */
export function sequencesOf(sql: Queryable, tables: string[]): Promise<Head['sequences']> {
  return sql`
    select relname as name, coalesce(pg_sequence_last_value(pg_class.oid), 0) as value
    from pg_class join pg_depend on objid = pg_class.oid and classid = 'pg_class'::regclass and deptype in ('a', 'i')
    where relkind = 'S' and refobjid in (select quote_ident(name)::regclass from unnest(${tables}::text[]) as name)
    order by 1`
}

/** Statements that take the tables' keys and indexes away and put them back, each list in an order that works. */
export async function keysOf(sql: Queryable, tables: string[]): Promise<{ drops: string[]; adds: string[] }> {
  const keys = await sql<{ drop: string; add: string }[]>`
    with own as (select quote_ident(name)::regclass as id from unnest(${tables}::text[]) as name)
    select contype = 'f' as is_foreign, format('alter table %s drop constraint %I', id, conname) as drop,
      format('alter table %s add constraint %I %s', id, conname, pg_get_constraintdef(oid)) as add
    from own join pg_constraint on conrelid = id where contype in ('p', 'u', 'f')
    union all
    select false, format('drop index %s', indexrelid::regclass), pg_get_indexdef(indexrelid)
    from own join pg_index on indrelid = id
    where not exists (select from pg_constraint where conindid = indexrelid and contype <> 'f')
    order by 1, 2`
  return { drops: keys.map(({ drop }) => drop).reverse(), adds: keys.map(({ add }) => add) }
}
