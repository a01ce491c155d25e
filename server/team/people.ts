import type { Transaction } from '../../db/connection.ts'
import { recordDecision } from '../../db/decisions.ts'
import type { Dated } from '../../db/rows.ts'
import { listDevices } from '../../db/team/devices.ts'
import {
  addPerson,
  listPeople,
  lockPerson,
  lockPersonNamed,
  markRemoved,
  type PersonRow,
  updatePerson,
} from '../../db/team/people.ts'
import { projectsOfPerson } from '../../db/team/projects.ts'
import { lockOutUploads } from '../../db/usage/locks.ts'
import { Refusal } from '../../protocol/errors.ts'
import type { ClearResult, Device, Person } from '../../protocol/team/console.ts'
import { maxNameLength } from '../../protocol/team/names.ts'
import { audit } from '../audit/record.ts'
import type { Store } from '../context.ts'
import { finishClears, hideProjects } from '../usage/clear.ts'

export type PersonWithDevices = Dated<Omit<Person, 'devices'>> & { devices: Dated<Device>[] }

export async function peopleWithDevices({ sql }: Store): Promise<PersonWithDevices[]> {
  const [people, devices] = await Promise.all([listPeople(sql), listDevices(sql)])
  return people
    .filter(({ removedAt }) => !removedAt)
    .map(({ id, name, role, email, createdAt }) => {
      return { id, name, role, email, createdAt, devices: devices.filter((it) => it.person.id === id) }
    })
}

/** A name stays with its person after a removal, so that one person's usage is never split between two rows. */
export async function findOrAddPerson(tx: Transaction, name: string, now: Date): Promise<PersonRow> {
  return (await lockPersonNamed(tx, name)) ?? (await addPerson(tx, name, now)) ?? findOrAddPerson(tx, name, now)
}

/** Adds a new person whatever the name is, so that a laptop cannot join someone by claiming their name. */
export async function addNewcomer(tx: Transaction, name: string, now: Date): Promise<PersonRow> {
  for (let number = 1; ; number++) {
    const numbered = number === 1 ? name : `${name.slice(0, maxNameLength - 8)} (${number})`
    const person = !(await lockPersonNamed(tx, numbered)) && (await addPerson(tx, numbered, now))
    if (person) return person
  }
}

/** Returns false if there is no such person. */
export function renamePerson(store: Store, id: string, name: string): Promise<boolean> {
  return store.sql.begin(async (tx) => {
    const person = await lockPerson(tx, id)
    if (!person) return false
    const holder = await lockPersonNamed(tx, name)
    if (holder && holder.id !== id) {
      const who = holder.removedAt ? 'A removed person' : 'Another person'
      throw new Refusal('conflict', `${who} has that name. Choose a different one.`)
    }
    await updatePerson(tx, id, { name })
    await audit(tx, store, 'person_renamed', `${person.name} to ${name}`)
    return true
  })
}

/** Removes a person. Repeating it for a removed one can still clear their history or end a new invite. */
export async function removePerson(store: Store, id: string, keepHistory: boolean): Promise<ClearResult[]> {
  const hidden = await store.sql.begin(async (tx) => {
    const person = await lockPerson(tx, id)
    if (!person) throw new Refusal('not_found', 'There is no such person.')
    await lockOutUploads(tx, person.id)
    await markRemoved(tx, id, store.now())
    await recordDecision(tx, store.now(), { kind: 'person_removed', subject: id })
    await audit(tx, store, 'person_removed', `${person.name}, ${keepHistory ? 'history kept' : 'history cleared'}`)
    return hideProjects(tx, store, keepHistory ? [] : await projectsOfPerson(tx, id))
  })
  return finishClears(store, hidden)
}
