import { expect, test } from 'vitest'
import { judgeTranscriptRow } from './transcript-selection.ts'

const first = { v: 'transcript', event: 'model_usage', ts: '2030-01-01T00:00:00.000Z', outputTokens: 1 }
const raised = { ...first, revision: 1, outputTokens: 9 }
const final = Date.parse('2030-01-01T00:10:00.000Z')

test.each([
  ['a row waits until its laptop has read on ten minutes', first, undefined, final - 1, 'not_final'],
  ['and then goes', first, undefined, final, 'ready'],
  ['a row that was raised never goes', first, { lastRevision: 1 }, final, 'superseded'],
  ['its last revision does', raised, { lastRevision: 1 }, final, 'ready'],
  ['unless the first was queued', raised, { lastRevision: 1, queued: first }, 0, 'too_late'],
  ['growth is counted once', raised, { lastRevision: 1, queued: first, hasGrown: true }, final, 'superseded'],
  [
    'another run is no growth',
    { ...first, revision: 1, runId: 'b' },
    { lastRevision: 1, queued: first },
    final,
    'superseded',
  ],
])('%s', (_rule, row, history, readToEndAt, verdict) => {
  expect(judgeTranscriptRow(row, history, readToEndAt)).toBe(verdict)
})
