// What an owner does to devices.

import { labelsOf } from '../../db/audit/labels.ts'
import type { Transaction } from '../../db/connection.ts'
import { recordDecision } from '../../db/decisions.ts'
import { markConfirmed, markRevoked, setDeviceName } from '../../db/team/devices.ts'
import { releaseProvider } from '../../db/team/identities.ts'
import { audit } from '../audit/record.ts'
import type { Store } from '../context.ts'

/** Returns false if there is no such device. Revoking it a second time changes nothing. */
export function revokeDevice(store: Store, id: string): Promise<boolean> {
  return store.sql.begin((tx) => endDevice(tx, store, id))
}

export async function endDevice(tx: Transaction, store: Store, id: string): Promise<boolean> {
  const [label] = await labelsOf(tx, 'devices', [id])
  if (await markRevoked(tx, id, store.now())) {
    await recordDecision(tx, store.now(), { kind: 'device_revoked', subject: id })
    await audit(tx, store, 'device_revoked', label)
  }
  return label !== undefined
}

/** Returns false if there is no such device. */
export function renameDevice(store: Store, id: string, name: string): Promise<boolean> {
  return store.sql.begin(async (tx) => {
    const [label] = await labelsOf(tx, 'devices', [id])
    if (!label) return false
    await setDeviceName(tx, id, name)
    await audit(tx, store, 'device_renamed', `${label} to ${name}`)
    return true
  })
}

/**
 * Confirms only the devices that the owner was shown, and returns how many of them were waiting. It also lets people
 * sign in through the identity provider again.
 */
export function confirmDevices(store: Store, ids: string[]): Promise<number> {
  return store.sql.begin(async (tx) => {
    const confirmed = await markConfirmed(tx, ids)
    await recordDecision(
      tx,
      store.now(),
      confirmed.map((subject) => ({ kind: 'device_confirmed', subject })),
    )
    if (await releaseProvider(tx))
      await recordDecision(tx, store.now(), { kind: 'provider_released', subject: 'provider' })
    const labels = await labelsOf(tx, 'devices', confirmed)
    if (labels.length > 0) await audit(tx, store, 'devices_confirmed', labels.join(', '))
    return labels.length
  })
}
