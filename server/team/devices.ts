import { hash } from 'node:crypto'
import type { IncomingMessage } from 'node:http'
import { inTime, type Transaction } from '../../db/connection.ts'
import {
  addDevice,
  type DeviceRow,
  findLiveDevice,
  findLocalDevice,
  isDeviceAddress,
  noteCall,
} from '../../db/team/devices.ts'
import { addPerson, findOrAddPerson } from '../../db/team/people.ts'
import { Refusal } from '../../protocol/errors.ts'
import type { Connect, Connected } from '../../protocol/team/connect.ts'
import { maxNameLength } from '../../protocol/team/names.ts'
import { dayMs } from '../../protocol/usage/dates.ts'
import type { Context, Store } from '../context.ts'
import { clientAddress } from '../http/networks.ts'
import { redeemLink } from './links.ts'
import { idInToken, signToken } from './tokens.ts'

/** `localInvite` is in the server's home, where only its own user can read it. It can be used again and again. */
export async function connectDevice(store: Store, request: Connect, localInvite: string): Promise<Connected> {
  // Comparing hashes keeps the time taken from telling how much of a guess was right.
  const isLocal = hash('sha256', request.invite) === hash('sha256', localInvite)
  const { person, ...device } = await (isLocal ? enrolLocal(store, request) : enrolInvited(store, request))
  return { token: await signToken(store, 'device', device.id), device, person }
}

function enrolInvited(store: Store, { invite, deviceName, personName }: Connect): Promise<DeviceRow> {
  return redeemLink(store, 'invite', invite, async (tx, link) => {
    const personId = link.personId ?? (await addNewcomer(tx, personName, store.now()))
    return addDevice(tx, { personId, name: deviceName, isLocal: false }, store.now())
  })
}

/** A laptop cannot make itself another Person's by claiming their name. */
async function addNewcomer(tx: Transaction, name: string, now: Date): Promise<string> {
  for (let number = 1; ; number++) {
    const numbered = number === 1 ? name : `${name.slice(0, maxNameLength - 8)} (${number})`
    const person = await addPerson(tx, numbered, now)
    if (person) return person.id
  }
}

async function enrolLocal({ sql, now }: Store, { deviceName, personName }: Connect): Promise<DeviceRow> {
  return (
    (await findLocalDevice(sql)) ??
    sql.begin(async (tx) => {
      const person = await findOrAddPerson(tx, personName, now())
      return addDevice(tx, { personId: person.id, name: deviceName, isLocal: true }, now())
    })
  )
}

async function callingDevice(store: Store, request: IncomingMessage): Promise<DeviceRow | undefined> {
  const id = await idInToken(store, 'device', /^bearer\s+(\S+)$/i.exec(request.headers.authorization ?? '')?.[1])
  return id ? findLiveDevice(store.sql, id) : undefined
}

/** Asks the database every time, so that revoking a device stops it at once. */
export async function requireDevice(context: Context, request: IncomingMessage): Promise<DeviceRow> {
  const device = await inTime(callingDevice(context, request))
  if (!device) {
    throw new Refusal(
      'unauthorized',
      'This device is revoked, or was never connected to this server. Ask the owner for an invite, and run "planhouse connect".',
    )
  }
  await noteDeviceCall(context, device.id, request)
  return device
}

export function noteDeviceCall({ sql, now, policy }: Context, id: string, request: IncomingMessage): Promise<void> {
  const at = now()
  const address = clientAddress(request, policy().trustedProxies)?.toString()
  return noteCall(sql, id, { at, address, trustedUntil: new Date(at.getTime() + dayMs) })
}

/** Whether the request bears a device's token, or comes from where a device has called from within a day. */
export async function isFromDevice(context: Context, request: IncomingMessage): Promise<boolean> {
  if (await callingDevice(context, request)) return true
  const address = clientAddress(request, context.policy().trustedProxies)
  return address !== undefined && isDeviceAddress(context.sql, address.toString(), context.now())
}
