// What an owner can do to exporter packages and to the sidecar's key. Only commands do these things; no route does.
import { recordDecision } from '../../db/decisions.ts'
import {
  bundledSource,
  deleteExporter,
  type ExporterPackage,
  listExporters,
  savePackage,
} from '../../db/exporters/packages.ts'
import { replaceKey } from '../../db/exporters/sidecar.ts'
import { Failure } from '../../protocol/errors.ts'
import { audit } from '../audit/record.ts'
import type { Store } from '../context.ts'

export async function approveExporter(store: Store, approved: ExporterPackage): Promise<void> {
  const { id, version, digest } = approved
  await store.sql.begin(async (tx) => {
    await savePackage(tx, approved, store.now())
    await recordDecision(tx, store.now(), { kind: 'exporter_changed', subject: id })
    // The source is left out, because a URL can hold a token.
    await audit(tx, store, 'exporter_approved', `${`${id} ${version}`.trim()}, digest ${digest}`)
  })
}

export async function removeExporter(store: Store, id: string, confirm: () => Promise<void>): Promise<void> {
  const exporter = (await listExporters(store.sql)).find((it) => it.id === id)
  if (!exporter) throw new Failure('not_found', `There is no exporter "${id}". "planhouse exporters list" shows them.`)
  if (exporter.source === bundledSource) {
    throw new Failure('bundled', `${id} is part of Planhouse. It runs only for a destination, so revoke that instead.`)
  }
  await confirm()
  await store.sql.begin(async (tx) => {
    await deleteExporter(tx, id)
    await recordDecision(tx, store.now(), { kind: 'exporter_changed', subject: id })
    await audit(tx, store, 'exporter_removed', id)
  })
}

/** Returns the names of the destinations whose credentials must be saved again. */
export function replaceSidecarKey(store: Store, publicKey: string): Promise<string[]> {
  return store.sql.begin(async (tx) => {
    const emptied = await replaceKey(tx, publicKey)
    await recordDecision(tx, store.now(), { kind: 'sidecar_key_replaced', subject: publicKey })
    await audit(tx, store, 'sidecar_rekeyed')
    return emptied
  })
}
