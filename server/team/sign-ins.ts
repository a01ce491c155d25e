import { randomUUID } from 'node:crypto'
import { ignoreFullDisk, type Transaction } from '../../db/connection.ts'
import type { PersonRow } from '../../db/team/people.ts'
import { addSignIn, findLiveSignIn, markEnded, markSeen, type SignInRow } from '../../db/team/sign-ins.ts'
import { type Actor, signInLabel } from '../../protocol/team/audit.ts'
import { lifetimesMs } from '../../protocol/team/links.ts'
import { effectiveRole, type TeamRole } from '../../protocol/team/roles.ts'
import { audit } from '../audit/record.ts'
import type { Store } from '../context.ts'
import { redeemLink } from './links.ts'
import { idInToken } from './tokens.ts'

export interface Browser {
  userAgent: string
  address: string | null
  /** The sign-in that the browser has so far. */
  previous: SignInRow | undefined
}

export function actorOf(signIn: SignInRow, address: string | null): Actor {
  return { channel: 'console', name: signInLabel(signIn), address }
}

interface Grant {
  person: PersonRow | undefined
  roleLimit: TeamRole | null
  lifetimeMs: number
}

export function signInByLink(store: Store, linkToken: string, browser: Browser): Promise<SignInRow> {
  return redeemLink(store, 'login', linkToken, (tx, { grants, person }) => {
    const roleLimit = grants === 'owner' || grants === 'viewer' ? grants : null
    return startSignIn(tx, store, { person, roleLimit, lifetimeMs: lifetimesMs.signIn }, browser)
  })
}

/** A browser keeps one cookie, so its previous sign-in ends. The person must be locked. */
export async function startSignIn(
  tx: Transaction,
  store: Store,
  { person, roleLimit, lifetimeMs }: Grant,
  { userAgent, address, previous }: Browser,
): Promise<SignInRow> {
  const now = store.now()
  if (previous) await end(tx, { ...store, actor: actorOf(previous, address) }, previous, 'signed_out')
  const signIn: SignInRow = {
    id: randomUUID(),
    role: effectiveRole(person?.role ?? null, roleLimit),
    person: person ? { id: person.id, name: person.name } : null,
    createdAt: now,
    expiresAt: new Date(now.getTime() + lifetimeMs),
    lastSeenAt: now,
    userAgent: userAgent.slice(0, 300),
  }
  await addSignIn(tx, { ...signIn, role: roleLimit, personId: person?.id })
  await audit(tx, { ...store, actor: actorOf(signIn, address) }, 'signed_in', `as ${signIn.role}`)
  return signIn
}

type SignInEnding = 'signed_out' | 'sign_in_ended'

/** Returns false if there is no such sign-in, or it has ended. */
export function endSignIn(store: Store, id: string, action: SignInEnding): Promise<boolean> {
  return store.sql.begin(async (tx) => {
    const signIn = await findLiveSignIn(tx, id, store.now())
    if (signIn) await end(tx, store, signIn, action)
    return signIn !== undefined
  })
}

async function end(tx: Transaction, store: Store, signIn: SignInRow, action: SignInEnding): Promise<void> {
  if (!(await markEnded(tx, signIn.id, store.now()))) return
  await audit(tx, store, action, action === 'signed_out' ? '' : signInLabel(signIn))
}

const seenEveryMs = 60_000

/** Asks the database every time, so that an ended sign-in is of no use to whoever kept its cookie. */
export async function signInOfToken(store: Store, token: string | undefined): Promise<SignInRow | undefined> {
  const now = store.now()
  const id = await idInToken(store, 'console', token)
  const signIn = id ? await findLiveSignIn(store.sql, id, now) : undefined
  // Noting every use would turn each read of the console into a write.
  if (signIn && +now - +signIn.lastSeenAt > seenEveryMs) await markSeen(store.sql, signIn.id, now).catch(ignoreFullDisk)
  return signIn
}
