import { listDevices } from '../../db/team/devices.ts'
import { isProviderHeld } from '../../db/team/identities.ts'
import type { Store } from '../../server/context.ts'
import { confirmDevices, revokeDevice } from '../../server/team/devices.ts'
import { type Output, table } from '../terminal.ts'
import { confirmUnlessYes, pick } from './arguments.ts'
import { counted, localTime } from './format.ts'
import { nobodyYet } from './people.ts'

export async function list({ sql }: Store): Promise<Output> {
  const devices = await listDevices(sql)
  const heading = ['Laptop', 'Person', 'Last seen', 'Last row', 'Collector', 'Selected', 'Unselected', 'Id']
  const rows = devices.map((device) => [
    device.name,
    device.person.name,
    device.revokedAt ? 'revoked' : localTime(device.lastSeenAt) + (device.isWaiting ? ', waiting' : ''),
    localTime(device.lastRowAt),
    device.collectorVersion ?? '-',
    String(device.journals.length),
    String(device.unselectedProjects ?? '-'),
    device.id,
  ])
  return { text: rows.length ? table([heading, ...rows]) : nobodyYet, json: devices }
}

export async function confirm(store: Store, { yes }: { yes?: boolean }): Promise<Output> {
  const waiting = (await listDevices(store.sql)).filter(({ isWaiting }) => isWaiting)
  const isHeld = await isProviderHeld(store.sql)
  if (waiting.length === 0 && !isHeld) return { text: 'No laptop is waiting.', json: { confirmed: 0 } }
  const rows = waiting.map(({ name, person, lastSeenAt, id }) => [name, person.name, localTime(lastSeenAt), id])
  await confirmUnlessYes(
    `${table([['Laptop', 'Person', 'Last seen', 'Id'], ...rows])}\n` +
      'Any that was revoked after the backup needs "planhouse devices revoke" first. ' +
      (isHeld
        ? 'Signing in through an identity provider waits too, so first repeat later removals and changes of role. '
        : '') +
      'Let all of these in?',
    yes,
  )
  const confirmed = await confirmDevices(
    store,
    waiting.map(({ id }) => id),
  )
  return {
    text: `Confirmed ${counted(confirmed, 'laptop')}. Their collectors go on by themselves.`,
    json: { confirmed },
  }
}

export async function revoke(store: Store, which: string): Promise<Output> {
  // A laptop that was connected again shares its name with its revoked earlier device.
  const candidates = (await listDevices(store.sql)).filter(({ id, revokedAt }) => !revokedAt || id === which)
  const { id, name, person } = pick('device', candidates, which)
  await revokeDevice(store, id)
  return { text: `Revoked ${person.name}'s laptop ${name}. What it sent stays in the report.`, json: { id, name } }
}
