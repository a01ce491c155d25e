import { writeState } from '../../client/state-file.ts'
import { listDestinations } from '../../db/exporters/destinations.ts'
import { listExporters } from '../../db/exporters/packages.ts'
import { approveBundled } from '../../exporters/packages/bundled.ts'
import { approveExporter, removeExporter, replaceSidecarKey } from '../../server/destinations/packages.ts'
import { confirmUnlessYes } from '../team/arguments.ts'
import { localTime } from '../team/format.ts'
import type { ServerStore } from '../team/store.ts'
import { type Output, oneLine, table } from '../terminal.ts'
import { newKeyPair, newKeyPath } from './key-file.ts'

type Flags = { yes?: boolean }

/** The list includes the bundled exporters, even if no sidecar has run yet. */
export async function installedExporters({ sql, buildFolder, now }: ServerStore): ReturnType<typeof listExporters> {
  await approveBundled(sql, buildFolder, now())
  return listExporters(sql)
}

async function usersOf({ sql }: ServerStore, id: string): Promise<string> {
  const users = (await listDestinations(sql)).filter(({ exporterId }) => exporterId === id)
  return users.map(({ name }) => name).join(', ')
}

export async function install(store: ServerStore, given: string, flags: Flags): Promise<Output> {
  const { preparePackage } = await import('../../exporters/packages/prepare.ts')
  const prepared = await preparePackage(given)
  const { archive: _, ...described } = prepared
  const { id, version, source, digest, credentials } = described
  const old = (await installedExporters(store)).find((exporter) => exporter.id === id)
  const users = await usersOf(store, id)
  const facts = [
    ['Exporter', id],
    ['Version', version || '-'],
    ['Source', source],
    ['Digest', digest],
    ['Credentials', credentials.map(({ label }) => label).join(', ') || 'none'],
    ...(old ? [['Replaces', `${old.version} from ${old.source}`]] : []),
    ...(users ? [['Takes over', `${users}, with their backlog and credentials`]] : []),
  ]
  const question = [
    table(facts.map((row) => row.map(oneLine))),
    "It gets its destinations' metrics and credentials, and can read no files but its own.",
    'It can still use the network, and so send those anywhere and reach whatever this machine can.',
    'Approve this code?',
  ]
  await confirmUnlessYes(question.join('\n'), flags.yes)
  await approveExporter(store, prepared)
  return { text: `Approved ${id} ${version}`.trim().concat('.'), json: described }
}

export async function list(store: ServerStore): Promise<Output> {
  const exporters = await installedExporters(store)
  const rows = exporters.map((it) => [it.id, it.version, it.source, it.digest.slice(0, 12), localTime(it.approvedAt)])
  return { text: table([['Exporter', 'Version', 'Source', 'Digest', 'Approved'], ...rows]), json: exporters }
}

export async function remove(store: ServerStore, id: string, flags: Flags): Promise<Output> {
  await approveBundled(store.sql, store.buildFolder, store.now())
  await removeExporter(store, id, async () => {
    const users = await usersOf(store, id)
    if (users)
      await confirmUnlessYes(`${users} will wait, with their backlog, for another ${id}. Remove it?`, flags.yes)
  })
  const isBack = (await installedExporters(store)).some((it) => it.id === id)
  return { text: `Removed ${id}.${isBack ? ' The bundled one takes its place.' : ''}`, json: { id } }
}

export async function rekey(store: ServerStore, flags: Flags): Promise<Output> {
  const path = await newKeyPath(store.config, 'Run this where the sidecar runs.')
  await confirmUnlessYes(
    `Every destination's credentials must then be saved again. Replace the key in ${path}?`,
    flags.yes,
  )
  const key = newKeyPair()
  await writeState(path, key)
  const emptied = await replaceSidecarKey(store, key.publicKey)
  const next = emptied.length > 0 ? ` Save the credentials of ${emptied.join(', ')} again.` : ''
  return {
    text: `Wrote a new key to ${path}. Every sidecar needs that file.${next}`,
    json: { keyFile: path, needCredentials: emptied },
  }
}
