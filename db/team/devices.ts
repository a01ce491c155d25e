import type { Device } from '../../protocol/team/console.ts'
import type { Named } from '../../protocol/usage/report.ts'
import type { Queryable } from '../connection.ts'
import type { Dated } from '../rows.ts'
import { personOf } from './people.ts'

export interface DeviceRow extends Named {
  person: Named
}

export interface LiveDevice extends DeviceRow {
  isWaiting: boolean
}

const columns = (sql: Queryable) => sql`id, name, ${personOf(sql, 'devices')} as person`

/** There is one local device: adding a second gives the first. */
export async function addDevice(
  sql: Queryable,
  device: { personId: string; name: string; isLocal: boolean },
  now: Date,
): Promise<DeviceRow> {
  const [added] = await sql<[DeviceRow]>`
    insert into devices (person_id, name, is_local, connected_at, last_seen_at)
    values (${device.personId}, ${device.name}, ${device.isLocal}, ${now}, ${now})
    on conflict (is_local) where is_local and revoked_at is null do update set last_seen_at = ${now}
    returning ${columns(sql)}`
  return added
}

export async function findLocalDevice(sql: Queryable): Promise<DeviceRow | undefined> {
  return (await sql<DeviceRow[]>`select ${columns(sql)} from devices where is_local and revoked_at is null`)[0]
}

export async function findLiveDevice(sql: Queryable, id: string): Promise<LiveDevice | undefined> {
  const [device] = await sql<LiveDevice[]>`
    select ${columns(sql)}, is_waiting from devices where id = ${id} and revoked_at is null`
  return device
}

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
  const found = await sql`
    select from device_addresses join devices on devices.id = device_id
    where address = ${address} and trusted_until > ${now} and revoked_at is null and not is_waiting`
  return found.length > 0
}

export async function listDevices(sql: Queryable): Promise<Dated<Device>[]> {
  return sql`
    select ${columns(sql)}, connected_at, last_seen_at, revoked_at, last_row_at, collector_version, unselected_projects,
      is_waiting and revoked_at is null as is_waiting, (
      select coalesce(json_agg(json_build_object('name', name, 'state', state, 'recording', recording) order by name), '[]')
      from journals where device_id = devices.id and is_selected
    ) as journals
    from devices order by connected_at, id`
}

export async function setDeviceName(sql: Queryable, id: string, name: string): Promise<boolean> {
  return (await sql`update devices set name = ${name} where id = ${id}`).count > 0
}

/** Lets in those of the devices that wait and are not revoked, and returns their ids. */
export async function markConfirmed(sql: Queryable, ids: string[]): Promise<string[]> {
  const confirmed = await sql<{ id: string }[]>`
    update devices set is_waiting = false where id = any(${ids}::uuid[]) and is_waiting and revoked_at is null
    returning id`
  return confirmed.map(({ id }) => id)
}

export async function markRevoked(sql: Queryable, id: string, now: Date): Promise<boolean> {
  return (await sql`update devices set revoked_at = coalesce(revoked_at, ${now}) where id = ${id}`).count > 0
}
