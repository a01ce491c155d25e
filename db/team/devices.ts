import { and, eq, gt, inArray, isNull, sql as raw, type SQL } from 'drizzle-orm'
import type { Device } from '../../protocol/team/console.ts'
import type { Named } from '../../protocol/usage/report.ts'
import type { Queryable, Transaction } from '../connection.ts'
import { orm } from '../orm.ts'
import type { Dated } from '../rows.ts'
import { deviceAddresses, devices, people } from '../schema/team.ts'
import { journals } from '../schema/usage.ts'
import { namedPerson } from './people.ts'

/** A device together with its person. */
export interface DeviceRow extends Named {
  person: Named
}

export type StoredDevice = DeviceRow & Pick<typeof devices.$inferSelect, 'isWaiting' | 'revokedAt'>

const isLive = isNull(devices.revokedAt)

async function findLatest(sql: Queryable, condition: SQL): Promise<StoredDevice | undefined> {
  const { id, name, isWaiting, revokedAt } = devices
  const [device] = await orm(sql)
    .select({ id, name, isWaiting, revokedAt, person: namedPerson })
    .from(devices)
    .innerJoin(people, eq(people.id, devices.personId))
    .where(condition)
    .orderBy(raw`${revokedAt} desc nulls first`)
    .limit(1)
  return device
}

export function findDevice(sql: Queryable, id: string): Promise<StoredDevice | undefined> {
  return findLatest(sql, eq(devices.id, id))
}

/** Finds the device of the server's own machine, even if it is revoked. */
export function findLocalDevice(sql: Queryable): Promise<StoredDevice | undefined> {
  return findLatest(sql, eq(devices.isLocal, true))
}

export async function lockLocalDevice(tx: Transaction): Promise<void> {
  await tx`select pg_advisory_xact_lock(hashtext('planhouse local device'))`
}

/** Does nothing if that id exists, or if the device is local and a live local one exists. */
export async function addDevice(
  sql: Queryable,
  device: Pick<typeof devices.$inferSelect, 'id' | 'personId' | 'name' | 'isLocal'>,
  now: Date,
): Promise<void> {
  await orm(sql)
    .insert(devices)
    .values({ ...device, connectedAt: now, lastSeenAt: now })
    .onConflictDoNothing()
}

/** Runs on every upload, so its three statements go in one round trip. */
export async function noteCall(
  sql: Queryable,
  id: string,
  call: { at: Date; address: string | undefined; trustedUntil: Date },
): Promise<void> {
  await sql.batch([
    sql`update devices set last_seen_at = ${call.at} where id = ${id}`,
    sql`delete from device_addresses where device_id = ${id} and trusted_until <= ${call.at}`,
    sql`
      insert into device_addresses (address, device_id, trusted_until)
      select ${call.address ?? null}::text, ${id}, ${call.trustedUntil} where ${call.address !== undefined}
      on conflict (address, device_id) do update set trusted_until = excluded.trusted_until`,
  ])
}

export async function isDeviceAddress(sql: Queryable, address: string, now: Date): Promise<boolean> {
  const isTrusted = and(eq(deviceAddresses.address, address), gt(deviceAddresses.trustedUntil, now))
  const found = await orm(sql)
    .select({ id: devices.id })
    .from(deviceAddresses)
    .innerJoin(devices, eq(devices.id, deviceAddresses.deviceId))
    .where(and(isTrusted, isLive, eq(devices.isWaiting, false)))
  return found.length > 0
}

export function listDevices(sql: Queryable): Promise<Dated<Device>[]> {
  const { id, name, connectedAt, lastSeenAt, revokedAt, lastRowAt, collectorVersion, unselectedProjects } = devices
  return orm(sql)
    .select({
      id,
      name,
      person: namedPerson,
      connectedAt,
      lastSeenAt,
      revokedAt,
      lastRowAt,
      collectorVersion,
      unselectedProjects,
      isWaiting: raw<boolean>`${devices.isWaiting} and ${isLive}`,
      journals: raw<Device['journals']>`(
        select coalesce(json_agg(json_build_object(
          'name', ${journals.name}, 'state', ${journals.state}, 'recording', ${journals.recording}
        ) order by ${journals.name}), '[]')
        from ${journals} where ${journals.deviceId} = ${id} and ${journals.isSelected}
      )`,
    })
    .from(devices)
    .innerJoin(people, eq(people.id, devices.personId))
    .orderBy(connectedAt, id)
}

export async function setDeviceName(sql: Queryable, id: string, name: string): Promise<void> {
  await orm(sql).update(devices).set({ name }).where(eq(devices.id, id))
}

/** Confirms those of the devices that are waiting and not revoked, and returns their ids. */
export async function markConfirmed(sql: Queryable, ids: string[]): Promise<string[]> {
  const confirmed = await orm(sql)
    .update(devices)
    .set({ isWaiting: false })
    .where(and(inArray(devices.id, ids), eq(devices.isWaiting, true), isLive))
    .returning({ id: devices.id })
  return confirmed.map(({ id }) => id)
}

/** Returns false if the device is unknown or was revoked already. */
export async function markRevoked(sql: Queryable, id: string, now: Date): Promise<boolean> {
  const revoked = await orm(sql)
    .update(devices)
    .set({ revokedAt: now })
    .where(and(eq(devices.id, id), isLive))
    .returning({ id: devices.id })
  return revoked.length > 0
}
