import { nameOfPerson } from '../../db/audit/labels.ts'
import type { Dated } from '../../db/rows.ts'
import { listDevices } from '../../db/team/devices.ts'
import { listPeople, markRemoved, setPersonName } from '../../db/team/people.ts'
import { projectsOfPerson } from '../../db/usage/clear.ts'
import { Refusal } from '../../protocol/errors.ts'
import type { ClearResult, Device, Person } from '../../protocol/team/console.ts'
import { audit } from '../audit/record.ts'
import type { Store } from '../context.ts'
import { finishClears, hideProject } from '../usage/clear.ts'

export type PersonWithDevices = Dated<Omit<Person, 'devices'>> & { devices: Dated<Device>[] }

export async function peopleWithDevices({ sql }: Store): Promise<PersonWithDevices[]> {
  const [people, devices] = await Promise.all([listPeople(sql), listDevices(sql)])
  return people.map((person) => ({ ...person, devices: devices.filter((device) => device.person.id === person.id) }))
}

/** False if there is no such person. */
export function renamePerson(store: Store, id: string, name: string): Promise<boolean> {
  return store.sql.begin(async (tx) => {
    const oldName = await nameOfPerson(tx, id)
    const result = await setPersonName(tx, id, name)
    if (result === 'taken') throw new Refusal('conflict', 'Another person has that name. Choose a different one.')
    if (result) await audit(tx, store, 'person_renamed', `${oldName} to ${name}`)
    return result
  })
}

/** The removal and the clears are one transaction: afterwards there is no person to try again on. */
export async function removePerson(store: Store, id: string, keepHistory: boolean): Promise<ClearResult[]> {
  const hidden = await store.sql.begin(async (tx) => {
    if (!(await markRemoved(tx, id, store.now()))) throw new Refusal('not_found', 'There is no such person.')
    const history = keepHistory ? 'history kept' : 'history cleared'
    await audit(tx, store, 'person_removed', `${await nameOfPerson(tx, id)}, ${history}`)
    const results: ClearResult[] = []
    for (const projectId of keepHistory ? [] : await projectsOfPerson(tx, id)) {
      results.push(await hideProject(tx, store, projectId))
    }
    return results
  })
  return finishClears(store, hidden)
}
