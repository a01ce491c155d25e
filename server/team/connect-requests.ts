// Connecting a laptop without an invite: it shows a code, and its person confirms that in a signed-in browser.
import { randomInt, randomUUID } from 'node:crypto'
import {
  addRequest,
  type ConnectRequestRow,
  countRequests,
  deleteRequest,
  findRequest,
} from '../../db/team/connect-requests.ts'
import { addLink } from '../../db/team/links.ts'
import { lockPerson } from '../../db/team/people.ts'
import type { SignInRow } from '../../db/team/sign-ins.ts'
import { Refusal } from '../../protocol/errors.ts'
import type { ConnectRequested } from '../../protocol/team/connect.ts'
import { lifetimesMs } from '../../protocol/team/links.ts'
import { audit } from '../audit/record.ts'
import type { Store } from '../context.ts'
import { idInToken, signToken } from './tokens.ts'

// Without vowels or digits, a code spells no word and has no two characters that look alike.
const alphabet = 'BCDFGHJKLMNPQRSTVWXZ'
// Anyone can ask, so the waiting requests are limited. A whole office may be behind one address.
const limits = { own: 100, all: 10_000 }

export async function requestConnection(
  store: Store,
  publicUrl: string,
  laptop: { deviceName: string; address: string },
): Promise<ConnectRequested> {
  const { own, all } = await countRequests(store.sql, laptop.address, store.now())
  if (own >= limits.own || all >= limits.all) {
    throw new Refusal('rate_limited', 'Too many laptops are waiting to be confirmed. Try later, or use an invite.', 60)
  }
  const code = Array.from({ length: 8 }, () => alphabet[randomInt(alphabet.length)]).join('')
  const request = { ...laptop, id: randomUUID(), code, expiresAt: new Date(+store.now() + lifetimesMs.connectRequest) }
  await addRequest(store.sql, request)
  return {
    invite: await signToken(store, 'invite', request.id),
    code: `${code.slice(0, 4)}-${code.slice(4)}`,
    // The address does not carry the code. Typing it shows that the person has the laptop's screen before them.
    url: `${publicUrl}/console#connect`,
    expiresAt: request.expiresAt.toISOString(),
  }
}

export async function requestWithCode({ sql, now }: Store, typed: string): Promise<ConnectRequestRow> {
  const request = await findRequest(sql, 'code', typed.toUpperCase().replace(/[^A-Z]/g, ''), now())
  if (!request) throw unknownCode()
  return request
}

const unknownCode = (): Refusal =>
  new Refusal('not_found', 'No laptop is waiting with that code. Check it, or run "planhouse connect" again.')

export async function confirmRequest(store: Store, signIn: SignInRow, typed: string): Promise<void> {
  const { id, deviceName, address, expiresAt } = await requestWithCode(store, typed)
  await store.sql.begin(async (tx) => {
    const person = signIn.person && (await lockPerson(tx, signIn.person.id))
    if (!person || person.removedAt) {
      throw new Refusal('forbidden', 'A laptop belongs to a person, and this sign-in has none. Sign in as yourself.')
    }
    if (!(await deleteRequest(tx, id))) throw unknownCode()
    await addLink(tx, { id, grants: 'device', personId: person.id, madeBy: null, createdAt: store.now(), expiresAt })
    await audit(tx, store, 'connect_code_confirmed', `${deviceName} at ${address}`)
  })
}

export async function refuseIfUnconfirmed(store: Store, invite: string): Promise<void> {
  const id = await idInToken(store, 'invite', invite)
  if (id && (await findRequest(store.sql, 'id', id, store.now()))) {
    throw new Refusal('conflict', "Nobody has confirmed this laptop's code yet.")
  }
}
