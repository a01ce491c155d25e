import { randomBytes } from 'node:crypto'
import fixture from '../fixtures/observations.json'

export const samples = fixture.observations

export const newRef = () => randomBytes(32).toString('hex')

export function observed(kind, fields, envelope) {
  const { occurredAt, ownerRef, projectRef, sessionRef, executionRef } = samples[0]
  const refs = { observationId: newRef(), ownerRef, projectRef, sessionRef, executionRef }
  return { contract: 1, kind, occurredAt, ...refs, fields, ...envelope }
}

/** Of a model for which the double has a list price. */
export function usage(fields, envelope) {
  const defaults = { model: 'claude-sonnet-4-6', inputCacheBasis: 'excludes_cache', costCurrency: 'USD' }
  return observed('model_usage', { ...defaults, inputTokens: 10, outputTokens: 5, ...fields }, envelope)
}

export function usages(count) {
  return Array.from({ length: count }, () => usage())
}

export function contextFor(langfuse, changes) {
  const { id, credentials } = langfuse.project
  return { endpoint: langfuse.url, externalProject: id, credentials, deadline: Date.now() + 30_000, ...changes }
}
