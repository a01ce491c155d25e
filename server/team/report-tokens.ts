// Named, expiring tokens that read reports over HTTP, and can do nothing else.
import { randomUUID } from 'node:crypto'
import type { IncomingMessage } from 'node:http'
import { ignoreFullDisk } from '../../db/connection.ts'
import { lockPerson } from '../../db/team/people.ts'
import { addToken, deleteToken, listTokens, markUsed } from '../../db/team/report-tokens.ts'
import { Refusal } from '../../protocol/errors.ts'
import { audit } from '../audit/record.ts'
import type { Context, Store } from '../context.ts'
import { bearerToken } from '../http/secrets.ts'
import { requireDevice } from './device-access.ts'
import { type ReportReader, readerOf } from './readers.ts'
import { idInToken, signToken } from './tokens.ts'

interface NewToken {
  name: string
  personId: string | undefined
  expiresAt: Date
}

export async function createToken(store: Store, token: NewToken): Promise<{ id: string; token: string }> {
  const id = randomUUID()
  await store.sql.begin(async (tx) => {
    const person = token.personId ? await lockPerson(tx, token.personId) : undefined
    if (person?.removedAt) throw new Refusal('conflict', `${person.name} was removed, and so can have no token.`)
    await addToken(tx, { ...token, id, createdAt: store.now() })
    await audit(tx, store, 'token_created', `${token.name}, for ${person?.name ?? 'the team'}`)
  })
  return { id, token: await signToken(store, 'reports', id, token.expiresAt) }
}

/** Returns false if there is no such token. */
export function revokeToken(store: Store, id: string): Promise<boolean> {
  return store.sql.begin(async (tx) => {
    const name = await deleteToken(tx, id)
    if (name) await audit(tx, store, 'token_revoked', name)
    return name !== undefined
  })
}

/** A report token reads what its person may. A laptop's token reads only its person's usage, whatever their role. */
export async function readerByBearer(context: Context, request: IncomingMessage): Promise<ReportReader> {
  const bearer = bearerToken(request)
  if (await idInToken(context, 'device', bearer))
    return { onlyPersonId: (await requireDevice(context, request)).person.id }
  const id = await idInToken(context, 'reports', bearer)
  const [token] = id ? await listTokens(context.sql, context.now(), id) : []
  if (!token) {
    throw new Refusal(
      'unauthorized',
      'The bearer token is missing, expired or revoked. "planhouse tokens create" makes one.',
    )
  }
  await markUsed(context.sql, token.id, context.now()).catch(ignoreFullDisk)
  return readerOf({ person: token.person, role: token.personsRole ?? 'viewer' })
}
