import { type Fields, fieldsOf, instantOf, optionalText, textOf } from '../fields.ts'
import type { LineContext } from '../transcripts/format.ts'

/** What a rollout's own `session_meta` says of all its requests. */
export interface RolloutThread {
  startedAt: number
  /** A subagent belongs to the run of the thread that a person started. */
  runId: string | undefined
  subagentId: string | undefined
  /** The run of any turns that it replays. */
  parentRunId: string | undefined
  provider: string
  isFork: boolean
  /** Whether it refers to its parent's lines, and copies none. */
  hasHistoryBase: boolean
}

// Any other provider is a name that the user gave to a gateway, so it stays on the laptop.
const knownProviders = ['amazon-bedrock', 'azure', 'lmstudio', 'ollama', 'openrouter', 'oss']
const maxDepth = 16

export function threadOf(meta: Fields, ts: string, context: Pick<LineContext, 'firstLineOf'>): RolloutThread {
  const runId = runOf(meta, context, maxDepth)
  const isSubagent = isOfSubagent(meta)
  return {
    startedAt: Date.parse(instantOf(meta.timestamp) || ts) || 0,
    runId,
    subagentId: isSubagent ? optionalText(meta.id) : undefined,
    parentRunId: isSubagent ? runId : (optionalText(meta.forked_from_id) ?? runId),
    provider: knownProviders.includes(textOf(meta.model_provider)) ? textOf(meta.model_provider) : 'openai',
    isFork: Boolean(meta.forked_from_id) || isSubagent,
    hasHistoryBase: Boolean(meta.history_base),
  }
}

export function parentOf({ parent_thread_id, source }: Fields): string | undefined {
  const spawn = fieldsOf(fieldsOf(fieldsOf(source).subagent).thread_spawn)
  return optionalText(parent_thread_id) ?? optionalText(spawn.parent_thread_id)
}

export function isOfSubagent(meta: Fields): boolean {
  return Boolean(parentOf(meta) ?? fieldsOf(meta.source).subagent)
}

function runOf(meta: Fields, context: Pick<LineContext, 'firstLineOf'>, depth: number): string | undefined {
  const parent = parentOf(meta)
  if (!parent || depth === 0) return optionalText(meta.id)
  if (optionalText(meta.session_id) && meta.session_id !== meta.id) return textOf(meta.session_id)
  return runOf(fieldsOf(context.firstLineOf(parent).payload), context, depth - 1) ?? parent
}
