// An owner's small changes to devices and Projects, each with its audit entry. False means that there is no such thing.
import { labelsOf } from '../../db/audit/labels.ts'
import type { Transaction } from '../../db/connection.ts'
import { markRevoked, setDeviceName } from '../../db/team/devices.ts'
import { setProjectName } from '../../db/usage/projects.ts'
import { audit } from '../audit/record.ts'
import type { Store } from '../context.ts'

function change(
  { sql }: Store,
  table: 'devices' | 'projects',
  id: string,
  work: (tx: Transaction, label: string) => Promise<void>,
): Promise<boolean> {
  return sql.begin(async (tx) => {
    const [label] = await labelsOf(tx, table, [id])
    if (label) await work(tx, label)
    return label !== undefined
  })
}

export function revokeDevice(store: Store, id: string): Promise<boolean> {
  return change(store, 'devices', id, async (tx, label) => {
    await markRevoked(tx, id, store.now())
    await audit(tx, store, 'device_revoked', label)
  })
}

export function renameDevice(store: Store, id: string, name: string): Promise<boolean> {
  return change(store, 'devices', id, async (tx, label) => {
    await setDeviceName(tx, id, name)
    await audit(tx, store, 'device_renamed', `${label} to ${name}`)
  })
}

export function renameProject(store: Store, id: string, name: string): Promise<boolean> {
  return change(store, 'projects', id, async (tx, label) => {
    await setProjectName(tx, id, name)
    await audit(tx, store, 'project_renamed', `${label} to ${name}`)
  })
}
