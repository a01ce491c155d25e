// The small files that RunWield keeps beside a journal's rows.
import { existsSync, readFileSync } from 'node:fs'
import { basename, dirname, join } from 'node:path'
import * as v from 'valibot'
import { Failure, hasCode } from '../protocol/errors.ts'
import type { Journal } from './journals.ts'

export const initialEpoch = 'initial'

const State = v.object({
  historyEpoch: v.nullish(v.string(), initialEpoch),
  collectionEpoch: v.nullish(v.object({ enabled: v.boolean() })),
  recordingGeneration: v.nullish(v.string()),
})
const Adoption = v.object({ legacyHistoryEpoch: v.nullish(v.string()), historyEpoch: v.string(), offset: v.number() })
const Toggle = v.object({ generation: v.string() })

export type Adoption = v.InferOutput<typeof Adoption>

/** What the writer is in the middle of, else the epoch of its history. */
export type Phase = { busy: 'clearing' | 'repairing' } | { busy?: undefined; epoch: string }

export function phaseOf({ path }: Journal): Phase {
  // In this order: a clear replaces state.json before it removes clear.json, so one of the two shows it.
  if (existsSync(join(path, 'clear.json'))) return { busy: 'clearing' }
  if (existsSync(join(path, 'repair.json'))) return { busy: 'repairing' }
  return { epoch: readJson(join(path, 'state.json'), State)?.historyEpoch ?? initialEpoch }
}

export function adoptionOf({ path }: Journal): Adoption | undefined {
  return readJson(join(path, 'legacy-adoption.json'), Adoption)
}

/** Whether RunWield records this project, as of its last activity there. Null if that says nothing about now. */
export function isRecording({ path }: Journal): boolean | null {
  try {
    const state = readJson(join(path, 'state.json'), State)
    const toggle = readJson(join(dirname(path), 'recording.json'), Toggle)
    // The global toggle was used since. Whether it applies depends on a setting in a checkout that we cannot find.
    if (toggle && toggle.generation !== state?.recordingGeneration) return null
    return state?.collectionEpoch?.enabled ?? null
  } catch {
    return null
  }
}

// state.json indexes every workflow outcome, so it grows with the journal, and it is read twice for each batch.
let lastParsed: { bytes: Buffer; value: unknown; schema: v.GenericSchema } | undefined

function readJson<T>(path: string, schema: v.GenericSchema<unknown, T>): T | undefined {
  try {
    const bytes = readFileSync(path)
    if (lastParsed?.schema !== schema || !lastParsed.bytes.equals(bytes)) {
      lastParsed = { bytes, schema, value: v.parse(schema, JSON.parse(new TextDecoder().decode(bytes))) }
    }
    return lastParsed.value as T
  } catch (error) {
    if (hasCode(error, 'ENOENT')) return undefined
    if (!(error instanceof SyntaxError || v.isValiError(error))) throw error
    throw new Failure('unreadable_journal', `${basename(path)} is damaged: it is not the UTF-8 JSON that wld writes`)
  }
}
