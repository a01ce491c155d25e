import { cpSync, readFileSync } from 'node:fs'
import { join } from 'node:path'
import { expect, test } from 'vitest'
import { tempFolder } from '../support/cleanup.ts'
import { callAsWld, givenLangfuse } from './given.ts'
import { contextFor, samples } from './observations.ts'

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
