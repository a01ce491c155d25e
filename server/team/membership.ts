// Who is on the team, and with which role.
import type { Transaction } from '../../db/connection.ts'
import { recordDecision } from '../../db/decisions.ts'
import { identitiesOf, setIdentities } from '../../db/team/identities.ts'
import { deleteLinksMadeBy } from '../../db/team/links.ts'
import {
  endSignInsOf,
  lockPeopleWithEmail,
  lockPerson,
  markReinstated,
  type PersonRow,
  updatePerson,
} from '../../db/team/people.ts'
import { liftRoleLimits } from '../../db/team/sign-ins.ts'
import { Refusal } from '../../protocol/errors.ts'
import type { NewPerson } from '../../protocol/team/console.ts'
import type { Role } from '../../protocol/team/roles.ts'
import { audit } from '../audit/record.ts'
import type { Store } from '../context.ts'
import { findOrAddPerson } from './people.ts'

type PersonChange = Partial<Pick<PersonRow, 'role' | 'email' | 'isSelfAdded'>>

/** Changes a locked person, and records the result for a restore to replay. */
export async function changePerson(
  tx: Transaction,
  store: Store,
  person: PersonRow,
  to: PersonChange,
): Promise<PersonRow> {
  const changed = { ...person, ...to }
  const { id, name, role, email, isSelfAdded } = changed
  await updatePerson(tx, id, { role, email, isSelfAdded })
  const identities = await identitiesOf(tx, id)
  await recordDecision(tx, store.now(), {
    kind: 'person_changed',
    subject: id,
    name,
    role,
    email,
    isSelfAdded,
    identities,
  })
  return changed
}

export async function reinstate(tx: Transaction, store: Store, id: string): Promise<void> {
  await markReinstated(tx, id)
  await recordDecision(tx, store.now(), { kind: 'person_reinstated', subject: id })
}

/** Adds a person, or brings back a removed one. For a present person, it changes the email or the role that is given. */
export function addToTeam(store: Store, { name, email, role }: NewPerson): Promise<PersonRow> {
  return store.sql.begin(async (tx) => {
    let person = await findOrAddPerson(tx, name, store.now())
    if (person.removedAt) await reinstate(tx, store, person.id)
    await audit(tx, store, 'person_added', person.name)
    if (email && email !== person.email) {
      const holder = (await lockPeopleWithEmail(tx, email))[0]
      if (holder) {
        const who = holder.removedAt ? `${holder.name}, who was removed,` : holder.name
        throw new Refusal('conflict', `${who} has that email already. Use that name, or give them another email first.`)
      }
      // People choose their own names at the provider, so someone may have taken this name to get its owner's role.
      if (person.isSelfAdded) {
        throw new Refusal(
          'conflict',
          `An account with ${person.email ?? 'no verified email'} has joined under the name ${person.name}. ` +
            'If that is someone else, rename them first. If not, add them without an email, and then again with it.',
        )
      }
      // Whichever account proves the new address becomes the person's, so the one that had the old address must go.
      if (person.email && (await identitiesOf(tx, person.id)).length > 0) {
        await setIdentities(tx, person.id, [])
        await endSignInsOf(tx, person.id, store.now())
      }
      await audit(tx, store, 'person_email_changed', `${person.name} to ${email}`)
    }
    person = await changePerson(tx, store, person, { email: email ?? person.email, isSelfAdded: false })
    return role ? giveRole(tx, store, person, role) : person
  })
}

/** Returns false if there is no such person. */
export function setRole(store: Store, id: string, role: Role): Promise<boolean> {
  return store.sql.begin(async (tx) => {
    const person = await lockPerson(tx, id)
    if (person?.removedAt) {
      throw new Refusal('conflict', `${person.name} was removed. "planhouse people add" brings them back.`)
    }
    if (person) await giveRole(tx, store, person, role)
    return person !== undefined
  })
}

/** The role holds at once for all of the person's sign-ins. */
async function giveRole(tx: Transaction, store: Store, person: PersonRow, role: Role): Promise<PersonRow> {
  await liftRoleLimits(tx, person.id)
  return changeRole(tx, store, person, role)
}

export async function changeRole(tx: Transaction, store: Store, person: PersonRow, role: Role): Promise<PersonRow> {
  if (role === person.role) return person
  // A former owner could otherwise get the role back through a link that they made for someone else.
  if (person.role === 'owner') await deleteLinksMadeBy(tx, person.id)
  await audit(tx, store, 'person_role_changed', `${person.name} from ${person.role} to ${role}`)
  return changePerson(tx, store, person, { role })
}
