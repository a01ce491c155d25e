import { listDevices, markRevoked } from '../../db/team/devices.ts'
import type { Store } from '../../server/context.ts'
import { type Output, table } from '../terminal.ts'
import { pick } from './arguments.ts'
import { localTime } from './format.ts'
import { nobodyYet } from './people.ts'

export async function list({ sql }: Store): Promise<Output> {
  const devices = await listDevices(sql)
  const heading = ['Device', 'Person', 'Last seen', 'Last row', 'Collector', 'Selected', 'Unselected', 'Id']
  const rows = devices.map((device) => [
    device.name,
    device.person.name,
    device.revokedAt ? 'revoked' : localTime(device.lastSeenAt),
    localTime(device.lastRowAt),
    device.collectorVersion ?? '-',
    String(device.journals.length),
    String(device.unselectedProjects ?? '-'),
    device.id,
  ])
  return { text: rows.length ? table([heading, ...rows]) : nobodyYet, json: devices }
}

export async function revoke({ sql, now }: Store, which: string): Promise<Output> {
  // A laptop that was connected again has the name of its revoked self.
  const candidates = (await listDevices(sql)).filter(({ id, revokedAt }) => !revokedAt || id === which)
  const { id, name, person } = pick('device', candidates, which)
  await markRevoked(sql, id, now())
  return { text: `Revoked ${person.name}'s device ${name}. What it sent stays in the report.`, json: { id, name } }
}
