// How a laptop becomes a device of the team.

import { randomUUID } from 'node:crypto'
import type { Transaction } from '../../db/connection.ts'
import { recordDecision } from '../../db/decisions.ts'
import { addDevice, type DeviceRow, findLocalDevice, lockLocalDevice } from '../../db/team/devices.ts'
import type { PersonRow } from '../../db/team/people.ts'
import { Refusal } from '../../protocol/errors.ts'
import type { Connect, Connected } from '../../protocol/team/connect.ts'
import { audit } from '../audit/record.ts'
import type { Store } from '../context.ts'
import { isSameSecret } from '../http/secrets.ts'
import { refuseIfUnconfirmed } from './connect-requests.ts'
import { endDevice } from './devices.ts'
import { redeemLink } from './links.ts'
import { addNewcomer, findOrAddPerson } from './people.ts'
import { idInToken, signToken } from './tokens.ts'

/** `localInvite` is in the server's home, where only its own user can read it. It can be used again and again. */
export async function connectDevice(store: Store, request: Connect, localInvite: string): Promise<Connected> {
  const isLocal = isSameSecret(request.invite, localInvite)
  const { id, name, person } = await (isLocal ? enrolLocal(store, request) : enrolInvited(store, request))
  return { token: await signToken(store, 'device', id), device: { id, name }, person }
}

async function enrolInvited(store: Store, request: Connect): Promise<DeviceRow> {
  await refuseIfUnconfirmed(store, request.invite)
  const previousId = await idInToken(store, 'device', request.previousToken)
  return redeemLink(store, 'invite', request.invite, async (tx, link) => {
    const person = link.person ?? (await addNewcomer(tx, request.personName, store.now()))
    if (previousId) await endDevice(tx, asLaptopOf(store, person), previousId)
    return enrol(tx, store, person, { name: request.deviceName, isLocal: false })
  })
}

/** The server's own machine enrols itself only once, or a revocation would last just until its next `collect`. */
function enrolLocal(store: Store, { deviceName, personName }: Connect): Promise<DeviceRow> {
  return store.sql.begin(async (tx) => {
    // Two commands may be enrolling this machine at the same moment.
    await lockLocalDevice(tx)
    const device = await findLocalDevice(tx)
    if (device?.revokedAt) throw needsInvite('This machine was revoked')
    if (device) return device
    const person = await findOrAddPerson(tx, personName, store.now())
    if (person.removedAt) throw needsInvite(`${person.name} was removed from the team`)
    return enrol(tx, store, person, { name: deviceName, isLocal: true })
  })
}

function needsInvite(cause: string): Refusal {
  const remedy = 'To connect it again, make a link with "planhouse invite NAME" and give it to "planhouse connect".'
  return new Refusal('unauthorized', `${cause}, so the server takes no usage from here. ${remedy}`)
}

async function enrol(
  tx: Transaction,
  store: Store,
  person: PersonRow,
  device: { name: string; isLocal: boolean },
): Promise<DeviceRow> {
  const id = randomUUID()
  await addDevice(tx, { ...device, id, personId: person.id }, store.now())
  const owner = { personId: person.id, personName: person.name }
  await recordDecision(tx, store.now(), { kind: 'device_connected', subject: id, ...device, ...owner })
  await audit(tx, asLaptopOf(store, person), 'device_connected', device.name)
  return { id, name: device.name, person: { id: person.id, name: person.name } }
}

function asLaptopOf(store: Store, { name }: PersonRow): Store {
  return { ...store, actor: { channel: 'laptop', name, address: null } }
}
