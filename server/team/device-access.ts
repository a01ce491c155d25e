// Whether a request comes from a connected laptop.
import type { IncomingMessage } from 'node:http'
import { ignoreFullDisk } from '../../db/connection.ts'
import { type DeviceRow, findDevice, isDeviceAddress, noteCall, type StoredDevice } from '../../db/team/devices.ts'
import { Refusal } from '../../protocol/errors.ts'
import { dayMs } from '../../protocol/usage/dates.ts'
import type { Store } from '../context.ts'
import { clientAddress } from '../http/networks.ts'
import { bearerToken } from '../http/secrets.ts'
import { idInToken } from './tokens.ts'

async function callingDevice(store: Store, request: IncomingMessage): Promise<StoredDevice | undefined> {
  const id = await idInToken(store, 'device', bearerToken(request))
  const device = id ? await findDevice(store.sql, id) : undefined
  return device?.revokedAt ? undefined : device
}

/** Asks the database every time, so that revoking a device stops it at once. */
export async function requireDevice(store: Store, request: IncomingMessage): Promise<DeviceRow> {
  const device = await callingDevice(store, request)
  if (!device) {
    throw new Refusal(
      'unauthorized',
      'This laptop is revoked, or was never connected to this server. Ask the owner for an invite, and run "planhouse connect".',
    )
  }
  if (device.isWaiting) {
    // A collector takes this code to mean an outage, so it keeps its place and tries again.
    throw new Refusal(
      'unavailable',
      'The server was restored from a backup, and this laptop waits until its owner runs "planhouse devices confirm".',
    )
  }
  await noteDeviceCall(store, device.id, request)
  return device
}

export function noteDeviceCall({ sql, now }: Store, id: string, request: IncomingMessage): Promise<void> {
  const at = now()
  const address = clientAddress(request)?.toString()
  return noteCall(sql, id, { at, address, trustedUntil: new Date(at.getTime() + dayMs) }).catch(ignoreFullDisk)
}

/** Whether the request bears a device's token, or comes from where a device has called from within a day. */
export async function isFromDevice(store: Store, request: IncomingMessage): Promise<boolean> {
  if ((await callingDevice(store, request))?.isWaiting === false) return true
  const address = clientAddress(request)
  return address !== undefined && isDeviceAddress(store.sql, address.toString(), store.now())
}
