// Reads the small files that wld keeps about a journal. Each function takes the journal's folder.
import { hash } from 'node:crypto'
import { existsSync, readFileSync } from 'node:fs'
import { basename, dirname, join } from 'node:path'
import * as v from 'valibot'
import { Failure, hasCode } from '../../protocol/errors.ts'
import { maxNameLength, Name } from '../../protocol/team/names.ts'
import { wldHome } from './home.ts'

export const initialEpoch = 'initial'

const optionalText = v.nullish(v.string())
const State = v.object({
  historyEpoch: v.nullish(v.string(), initialEpoch),
  collectionEpoch: v.nullish(v.object({ enabled: v.boolean() })),
  recordingGeneration: optionalText,
})
const Toggle = v.object({ generation: v.string() })
const Adoption = v.object({
  legacyHistoryEpoch: optionalText,
  historyEpoch: v.string(),
  offset: v.number(),
  sourceRootHash: optionalText,
})
const Rename = v.object({ rootHash: optionalText, historyEpoch: optionalText })
const Checkout = v.object({ root: v.string(), historicalRoots: v.nullish(v.array(v.string()), []) })
const Project = v.object({
  displayName: optionalText,
  repositories: v.fallback(v.array(v.object({ checkouts: v.array(Checkout) })), []),
})

/** It is what wld is in the middle of, or else the epoch of the journal's history. */
type Phase = { busy: 'clearing' | 'repairing' } | { busy?: undefined; epoch: string }

export function phaseOf(path: string): Phase {
  // The order matters: a clear replaces state.json before it removes clear.json, so one of the two shows it.
  if (existsSync(join(path, 'clear.json'))) return { busy: 'clearing' }
  if (existsSync(join(path, 'repair.json'))) return { busy: 'repairing' }
  return { epoch: readJson(join(path, 'state.json'), State)?.historyEpoch ?? initialEpoch }
}

/** Whether wld records this project, as of its last activity there. Returns null if that says nothing about now. */
export function isRecording(path: string): boolean | null {
  const state = readIfValid(join(path, 'state.json'), State)
  const toggle = readIfValid(join(dirname(path), 'recording.json'), Toggle)
  // If the global toggle was used since, a setting inside the checkout decides whether it applies.
  if (toggle && toggle.generation !== state?.recordingGeneration) return null
  return state?.collectionEpoch?.enabled ?? null
}

/** wld writes this file when it starts a journal with rows copied from a shared one. Those come before `offset`. */
export function requireAdoption(path: string): v.InferOutput<typeof Adoption> | undefined {
  return readJson(join(path, 'legacy-adoption.json'), Adoption)
}

/** As `requireAdoption`, but it takes a damaged file for a missing one. */
export function readAdoption(path: string): v.InferOutput<typeof Adoption> | undefined {
  return readIfValid(join(path, 'legacy-adoption.json'), Adoption)
}

/** wld writes this file just before it renames a folder to the project's UUID. */
export function readRename(path: string): v.InferOutput<typeof Rename> | undefined {
  return readIfValid(join(path, 'legacy-source.json'), Rename)
}

/** Lists the checkouts whose older journal became this one, each with the epochs that it had at that moment. */
export function formerRootsOf(path: string): { rootHash: string; epochs: unknown[] }[] {
  const [rename, adoption] = [readRename(path), readAdoption(path)]
  const epochs = [rename?.historyEpoch, adoption?.historyEpoch, adoption?.legacyHistoryEpoch]
  return [rename?.rootHash, adoption?.sourceRootHash].flatMap((rootHash) => (rootHash ? { rootHash, epochs } : []))
}

/** Reads a project's record, which lies beside the folder of journals unless that one was moved or linked. */
export function readProject(
  root: string,
  id: string,
): { name: string | undefined; roots: string[]; rootHashes: string[] } | undefined {
  const file = join('projects', id, 'project.wld.json')
  const project = readIfValid(join(dirname(root), file), Project) ?? readIfValid(wldHome(file), Project)
  if (!project) return undefined
  // The name leaves the laptop, so of a path only its last part is used.
  const name = v.safeParse(Name, basename(project.displayName ?? '').slice(0, maxNameLength))
  const checkouts = project.repositories.flatMap((repository) => repository.checkouts)
  const roots = checkouts.flatMap((checkout) => [checkout.root, ...checkout.historicalRoots])
  return {
    name: name.success ? name.output : undefined,
    roots: checkouts.map((it) => it.root),
    rootHashes: roots.map((path) => hash('sha256', path)),
  }
}

/** A file that only describes a journal must not stop the collection when it is damaged. */
function readIfValid<T>(path: string, schema: v.GenericSchema<unknown, T>): T | undefined {
  try {
    return readJson(path, schema)
  } catch {
    return undefined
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
