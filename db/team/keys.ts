import type { Queryable } from '../connection.ts'

export async function tokenKey(sql: Queryable): Promise<Uint8Array> {
  const [{ secret }] = await sql<[{ secret: Buffer }]>`select secret from keys where name = 'token'`
  return secret
}
