import { eq } from 'drizzle-orm'
import type { Queryable } from '../connection.ts'
import { orm } from '../orm.ts'
import { keys } from '../schema/team.ts'

/** The key that signs sign-ins, one-time links and device tokens. */
export async function tokenKey(sql: Queryable): Promise<Uint8Array> {
  const [key] = await orm(sql).select().from(keys).where(eq(keys.name, 'token'))
  return key?.secret as Buffer
}
