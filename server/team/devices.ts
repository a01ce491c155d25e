import { hash } from 'node:crypto'
import type { IncomingMessage } from 'node:http'
import { labelsOf } from '../../db/audit/labels.ts'
import { ignoreFullDisk, type Transaction } from '../../db/connection.ts'
import {
  addDevice,
  type DeviceRow,
  findLiveDevice,
  findLocalDevice,
  isDeviceAddress,
  type LiveDevice,
  markConfirmed,
  noteCall,
} from '../../db/team/devices.ts'
import { addPerson, findOrAddPerson } from '../../db/team/people.ts'
import { Refusal } from '../../protocol/errors.ts'
import type { Connect, Connected } from '../../protocol/team/connect.ts'
import { maxNameLength } from '../../protocol/team/names.ts'
import { dayMs } from '../../protocol/usage/dates.ts'
import { audit } from '../audit/record.ts'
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
    return enrol(tx, store, { personId, name: deviceName, isLocal: false })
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

async function enrolLocal(store: Store, { deviceName, personName }: Connect): Promise<DeviceRow> {
  const { sql, now } = store
  return (
    (await findLocalDevice(sql)) ??
    sql.begin(async (tx) => {
      const person = await findOrAddPerson(tx, personName, now())
      return enrol(tx, store, { personId: person.id, name: deviceName, isLocal: true })
    })
  )
}

async function enrol(tx: Transaction, { now }: Store, fields: Parameters<typeof addDevice>[1]): Promise<DeviceRow> {
  const device = await addDevice(tx, fields, now())
  const actor = { channel: 'laptop', name: device.person.name, address: null } as const
  await audit(tx, { now, actor }, 'device_connected', device.name)
  return device
}

/** It takes the ids that the owner was shown, and says how many were waiting. */
export function confirmDevices(store: Store, ids: string[]): Promise<number> {
  return store.sql.begin(async (tx) => {
    const labels = await labelsOf(tx, 'devices', await markConfirmed(tx, ids))
    if (labels.length > 0) await audit(tx, store, 'devices_confirmed', labels.join(', '))
    return labels.length
  })
}

async function callingDevice(store: Store, request: IncomingMessage): Promise<LiveDevice | undefined> {
  const id = await idInToken(store, 'device', /^bearer\s+(\S+)$/i.exec(request.headers.authorization ?? '')?.[1])
  return id ? findLiveDevice(store.sql, id) : undefined
}

/** Asks the database every time, so that revoking a device stops it at once. */
export async function requireDevice(context: Context, request: IncomingMessage): Promise<DeviceRow> {
  const device = await callingDevice(context, request)
  if (!device) {
    throw new Refusal(
      'unauthorized',
      'This device is revoked, or was never connected to this server. Ask the owner for an invite, and run "planhouse connect".',
    )
  }
  if (device.isWaiting) {
    // A collector takes this code for a passing trouble: it keeps its place, and tries again.
    throw new Refusal(
      'unavailable',
      'The server was restored from a backup, and this device waits until its owner runs "planhouse devices confirm".',
    )
  }
  await noteDeviceCall(context, device.id, request)
  return device
}

export function noteDeviceCall({ sql, now, policy }: Context, id: string, request: IncomingMessage): Promise<void> {
  const at = now()
  const address = clientAddress(request, policy().trustedProxies)?.toString()
  return noteCall(sql, id, { at, address, trustedUntil: new Date(at.getTime() + dayMs) }).catch(ignoreFullDisk)
}

/** Whether the request bears a device's token, or comes from where a device has called from within a day. */
export async function isFromDevice(context: Context, request: IncomingMessage): Promise<boolean> {
  if ((await callingDevice(context, request))?.isWaiting === false) return true
  const address = clientAddress(request, context.policy().trustedProxies)
  return address !== undefined && isDeviceAddress(context.sql, address.toString(), context.now())
}
