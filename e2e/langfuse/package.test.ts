import { once } from 'node:events'
import { cpSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { Worker } from 'node:worker_threads'
import { expect, test } from 'vitest'
import { tempFolder } from '../support/cleanup.ts'
import { givenLangfuse } from './given.ts'
import { contextFor, samples } from './observations.ts'

/** As wld calls a package: a fresh Worker each time, and arguments and results by structured clone. */
async function callAsWld(entry, name, ...args) {
  const code = `
    const { parentPort, workerData: { entry, name, args } } = require('node:worker_threads')
    import(entry).then((exporter) => exporter[name](...args)).then((result) => parentPort.postMessage(result))`
  const worker = new Worker(code, { eval: true, workerData: { entry, name, args } })
  const [result] = await once(worker, 'message')
  await worker.terminate()
  return result
}

test('the built package works by itself, far from Planhouse and its dependencies', async () => {
  const folder = tempFolder()
  cpSync(new URL('../../dist/langfuse-exporter', import.meta.url), folder, { recursive: true })
  const { wld, dependencies } = JSON.parse(readFileSync(join(folder, 'package.json'), 'utf8'))
  expect([wld.metricsExporter.contract, wld.metricsExporter.id, dependencies]).toEqual([1, 'langfuse', undefined])

  const entry = join(folder, wld.metricsExporter.entry)
  const context = contextFor(await givenLangfuse({ lagMs: 0 }))
  expect(await callAsWld(entry, 'deliver', samples[0], context)).toMatchObject({ outcome: 'accepted' })
  expect(await callAsWld(entry, 'confirm', samples[0], context)).toEqual({ status: 'present' })
})
