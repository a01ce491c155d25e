import type { OpenLink } from '../../protocol/team/console.ts'
import type { Queryable } from '../connection.ts'
import type { Dated } from '../rows.ts'
import { personOf } from './people.ts'

export interface LinkRow {
  grants: OpenLink['grants']
  personId: string | null
  madeBy: string | null
  createdAt: Date
  expiresAt: Date
}

export async function addLink(sql: Queryable, link: LinkRow): Promise<string> {
  const [{ id }] = await sql<[{ id: string }]>`
    with expired as (delete from one_time_links where expires_at <= ${link.createdAt})
    insert into one_time_links (grants, person_id, made_by, created_at, expires_at)
    values (${link.grants}, ${link.personId}, ${link.madeBy}, ${link.createdAt}, ${link.expiresAt})
    returning id`
  return id
}

/** Of any number of callers, on any servers, one gets the link. */
export async function takeLink(sql: Queryable, id: string, now: Date): Promise<LinkRow | undefined> {
  return (await sql<LinkRow[]>`delete from one_time_links where id = ${id} and expires_at > ${now} returning *`)[0]
}

export async function listLinks(sql: Queryable, now: Date): Promise<Dated<OpenLink>[]> {
  return sql`
    select id, grants, ${personOf(sql, 'one_time_links')} as person, created_at, expires_at
    from one_time_links where expires_at > ${now} order by created_at desc`
}
