// Which accounts of the identity provider may sign in, and as whom.
import type { Transaction } from '../../db/connection.ts'
import {
  identitiesOf,
  isProviderHeld,
  lockIdentity,
  removedWithoutAccount,
  setIdentities,
} from '../../db/team/identities.ts'
import { lockPeopleWithEmail, lockPerson, type PersonRow } from '../../db/team/people.ts'
import type { SignInRow } from '../../db/team/sign-ins.ts'
import { Refusal } from '../../protocol/errors.ts'
import { lifetimesMs } from '../../protocol/team/links.ts'
import { audit } from '../audit/record.ts'
import type { Context } from '../context.ts'
import { type Account, goesBy, isListed } from './account.ts'
import { changePerson } from './membership.ts'
import { addNewcomer } from './people.ts'
import { type Browser, startSignIn } from './sign-ins.ts'

export function signInByAccount(context: Context, account: Account, browser: Browser): Promise<SignInRow> {
  return context.sql.begin(async (tx) => {
    if (await isProviderHeld(tx)) {
      throw new Refusal(
        'unavailable',
        'The server was restored from a backup. Signing in waits until its owner runs "planhouse devices confirm".',
      )
    }
    const knownId = await lockIdentity(tx, account)
    let person = knownId ? await lockPerson(tx, knownId) : await personWithEmail(tx, account)
    if (person?.removedAt)
      throw new Refusal('forbidden', 'You were removed from this team. An owner can add you again.')
    if ((person?.isSelfAdded ?? true) && !isListed(account, context.policy())) throw notListed(account)
    if (!person) {
      await refuseIfLikeRemoved(tx, account)
      person = { ...(await addNewcomer(tx, account.name, context.now())), isSelfAdded: true }
      const actor = { channel: 'console', name: person.name, address: browser.address } as const
      await audit(tx, { ...context, actor }, 'person_added', `${person.name}, through a listed domain or group`)
    }
    if (!knownId) {
      await setIdentities(tx, person.id, [...(await identitiesOf(tx, person.id)), account])
      person = await changePerson(tx, context, person, { email: account.verifiedEmail ?? null })
    }
    return startSignIn(tx, context, { person, roleLimit: null, lifetimeMs: lifetimesMs.providerSignIn }, browser)
  })
}

/** Finds the person whom an account joins at its first sign-in. */
async function personWithEmail(tx: Transaction, { issuer, verifiedEmail }: Account): Promise<PersonRow | undefined> {
  const holders = verifiedEmail ? await lockPeopleWithEmail(tx, verifiedEmail) : []
  // A removed person cannot return by opening a new account under the same address.
  const removed = holders.find((person) => person.removedAt)
  if (removed) return removed
  for (const person of holders) {
    // If the person has another account there, the address has passed to someone else.
    if (!(await identitiesOf(tx, person.id)).some((identity) => identity.issuer === issuer)) return person
  }
  return undefined
}

/** Someone who was removed before they ever used the provider, and whose email cannot be compared, has only a name. */
async function refuseIfLikeRemoved(tx: Transaction, account: Account): Promise<void> {
  const unidentified = (await removedWithoutAccount(tx, account.issuer)).filter(
    ({ email }) => !email || !account.verifiedEmail,
  )
  if (!unidentified.some(({ name }) => goesBy(account, name))) return
  throw new Refusal(
    'forbidden',
    'Someone of your name was removed from this team. Ask an owner to add you with your email, or for a sign-in link.',
  )
}

function notListed({ verifiedEmail }: Account): Refusal {
  return new Refusal(
    'forbidden',
    verifiedEmail
      ? `${verifiedEmail} is not on this team. Ask an owner to add you with that email.`
      : "Your account is in none of this team's groups, and the provider has not verified its email. Verify it there, or ask an owner for a sign-in link.",
  )
}
