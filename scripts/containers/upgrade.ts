import assert from 'node:assert/strict'
import { messageOf } from '../../protocol/errors.ts'
import type { InstalledExporter } from '../../protocol/exporters/console.ts'
import { buildRef, migrationList, type Options, withAnotherMigration } from './images.ts'
import { deliveryOf, Langfuse } from './langfuse.ts'
import { allTokens, Laptop, reportedTokens } from './laptop.ts'
import { type Container, create, run } from './podman.ts'
import { assertEnded, createSite, runOnce, serve, stopCleanly } from './site.ts'
import { eventually, passed, skipped } from './steps.ts'

export async function checkUpgrade(image: string, options: Options): Promise<void> {
  const oldImage = options.oldRef ? await buildRef(options.oldRef, options) : options.oldImage
  if (!oldImage) return skipped('give --old-image or --old-ref')
  const site = await createSite()
  const [laptop, langfuse] = [await Laptop.start(oldImage), await Langfuse.start(image, site.network)]
  const old = await serve(oldImage, site)
  await laptop.beginWork(old)
  // The server's sidecar has to publish a key first.
  await eventually(() => langfuse.addTo(old))
  const [tokens, { pending }] = [await reportedTokens(old), await deliveryOf(old)]
  assert.ok(tokens > 0 && pending > 0)
  const oldMigrations = await old.exec('cat', migrationList)
  await stopCleanly(old)

  const server = await serve(image, site)
  await laptop.findsItsReview()
  assert.deepEqual([await reportedTokens(server), (await deliveryOf(server)).pending], [tokens, pending])
  passed(`the new image has the old one's review, report and backlog of ${pending} items`)

  const backups = await backupsIn(server)
  if (oldMigrations === (await server.exec('cat', migrationList))) {
    assert.deepEqual(backups, [])
    passed('the schema is the same, so no backup was taken')
  } else {
    assert.equal(backups.length, 1)
    assert.match(await server.logs(), /before-upgrade-.*schema brought up to date/s)
    assertEnded(await runOnce(['-v', `${site.volume}:/data`, oldImage, 'people', 'list']), 1, /A newer Planhouse/)
    const volume = await create('volume')
    const input = await run('podman', ['exec', server.name, 'cat', ...backups])
    assertEnded(await runOnce(['-v', `${volume}:/data`, image, 'restore', '-'], { input }), 0)
    assertEnded(await runOnce(['-v', `${volume}:/data`, image, 'people', 'list']), 0, /Developer/)
    passed('a backup that restores preceded the migration, and the old image now refuses the volume')
  }

  await laptop.finishJournals()
  const refusal = await laptop.collect().then(() => undefined, messageOf)
  if (refusal) {
    assert.match(refusal, /too old/)
    await laptop.install(image)
    await laptop.collect()
  }
  assert.equal(await reportedTokens(server), allTokens)
  passed(refusal ? 'the old collector says that it is too old, and a new one goes on' : 'the old collector goes on')

  await langfuse.open()
  const items = await langfuse.receives(server)
  const exporters = await server.planhouse<InstalledExporter[]>('exporters', 'list')
  assert.deepEqual(
    exporters.map(({ id }) => id),
    ['langfuse', 'otlp'],
  )
  passed(`the bundled exporters are approved, and Langfuse's sends ${items} items once each with the saved credentials`)
}

export async function checkWayBack(image: string): Promise<void> {
  const site = await createSite()
  const mount = ['-v', `${site.volume}:/data`]
  const [laptop, first] = [await Laptop.start(image), await serve(image, site)]
  await laptop.beginWork(first)
  await stopCleanly(first)

  const next = await serve(await withAnotherMigration(image), site)
  await laptop.finishJournals()
  await laptop.collect()
  const backups = await backupsIn(next)
  await stopCleanly(next)
  await next.remove()
  assertEnded(await runOnce([...mount, image]), 1, /A newer Planhouse/)
  passed('after a migration the old image refuses to serve')

  assertEnded(await runOnce([...mount, image, 'restore', ...backups, '--overwrite']), 0)
  const server = await serve(image, site)
  await laptop.findsItsReview()
  assert.ok((await reportedTokens(server)) < allTokens)
  passed('the old image restores the backup from before the migration, and serves')

  await laptop.collect()
  assert.equal(await reportedTokens(server), allTokens)
  passed('the collector sends again what came after that backup')
}

export async function backupsIn(server: Container): Promise<string[]> {
  return (await server.exec('find', '/data', '-name', 'before-upgrade-*')).split('\n').filter(Boolean)
}
