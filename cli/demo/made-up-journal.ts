import { createHash } from 'node:crypto'
import { appendFileSync, mkdirSync, writeFileSync } from 'node:fs'
import { join } from 'node:path'
import { Chance } from './chance.ts'

export interface JournalShape {
  /** The checkout's name. */
  name: string
  /** Journals with different seeds share no id. The same seed gives the same rows. */
  seed: number
  startsAt: number
  /**
   * The most turns in an execution, and the most tool calls in a turn. Lower numbers give more executions for each row.
   */
  turns: number
  calls: number
  /** Unless this is set, two deliveries in three stay ongoing for good, which is the most work for a report. */
  publishesMost?: boolean
}

type Fields = Record<string, unknown>

const backends = [
  ...['claude-sonnet-4-5', 'claude-haiku-4-5'].map((model) => ({ provider: 'anthropic', model, backend: 'pi' })),
  ...['gpt-5', 'gpt-5-mini'].map((model) => ({ provider: 'openai', model, backend: 'pi' })),
  ...['sonnet', 'opus'].map((model) => ({ provider: 'claude-cli', model, backend: 'claude-cli' })),
]
const agents = ['router', 'planner', 'engineer', 'reviewer', 'operator']
const tools = ['read', 'bash', 'edit', 'write', 'grep', 'find', 'ls', 'memory', 'code_batch', 'delegate']

/** A model-composed journal with every field that wld writes, and the total that a right report gives for it. */
export class MadeUpJournal {
  readonly file: string
  rows = 0
  /** The tokens of finished executions, with each usage counted once. */
  tokens = 0
  /** The Plan that its requests are for, until a delivery ends it. */
  planId: string | undefined
  readonly #shape: JournalShape
  readonly #always: Fields
  readonly #chance: Chance
  #time: number
  #pending: string[] = []

  constructor(root: string, shape: JournalShape) {
    const cwdHash = createHash('sha256').update(`/srv/${shape.seed}/${shape.name}`).digest('hex')
    const folder = join(root, `${shape.name}-${cwdHash}`)
    this.file = join(folder, 'metrics.jsonl')
    this.#shape = shape
    this.#chance = new Chance(shape.seed)
    this.#time = shape.startsAt
    const epochs = { collectionEpoch: `gen:${this.#chance.uuid()}`, historyEpoch: this.#chance.uuid() }
    this.#always = { cwdHash, ...epochs }
    mkdirSync(folder, { recursive: true })
    const state = {
      v: 1,
      historyEpoch: epochs.historyEpoch,
      collectionEpoch: { id: epochs.collectionEpoch, enabled: true },
    }
    writeFileSync(join(folder, 'state.json'), JSON.stringify(state))
    this.#write({ v: 1, event: 'collection_epoch', ts: new Date(this.#time).toISOString(), enabled: true, ...epochs })
  }

  /** When its last row was written. */
  get time(): number {
    return this.#time
  }

  /** Writes one execution, sometimes with a command before it and a delivery after it. */
  work(notBefore: number): void {
    this.#time = Math.max(this.#time, notBefore)
    if (this.#chance.below(4) === 0) this.#command()
    this.#execution()
    if (this.#chance.below(6) === 0) this.#delivery()
    if (this.#pending.length > 10_000) this.flush()
  }

  flush(): void {
    appendFileSync(this.file, this.#pending.splice(0).join(''))
  }

  #execution(): void {
    const source = this.#chance.pick(backends)
    const record = this.#recorder(`rec_${this.#chance.uuid()}`, {
      ...{
        sessionId: this.#chance.uuid(),
        managedSessionId: this.#chance.uuid(),
        segmentId: null,
        executionId: `exec_${this.#chance.uuid()}`,
      },
      requestId: null,
      attemptId: null,
      turnId: null,
      commandId: null,
      parentExecutionId: null,
      parentToolCallId: null,
      taskId: null,
      agent: this.#chance.pick(agents),
      ...source,
      dispatchKind: 'interactive',
      executionKind: 'root',
      mode: 'foreground',
    })
    record('execution', 'execution_started', { sourceSurface: 'tui', userInitiated: true })
    const exposureId = `exp_${this.#chance.uuid()}`
    for (const [toolIndex, toolName] of tools.slice(0, this.#shape.calls).entries()) {
      record('tool_usage', 'tool_exposure', { exposureId, toolIndex, toolName, schemaTokens: 68, residentTokens: 136 })
    }
    let [tokens, callCount] = [0, 0]
    for (let turn = this.#chance.below(this.#shape.turns); turn >= 0; turn--) {
      const turnId = `turn_${this.#chance.uuid()}`
      for (let calls = this.#chance.below(this.#shape.calls + 1); calls > 0; calls--) {
        const call = {
          turnId,
          callId: `call_${++callCount}`,
          toolName: this.#chance.pick(tools),
          subUsage: 'read',
          exposureId,
        }
        const isError = this.#chance.below(12) === 0
        record('tool_usage', 'tool_call_started', call)
        record('tool_usage', 'tool_call_finished', {
          ...{
            ...call,
            outcome: isError ? 'error' : 'success',
            reason: isError ? 'returned_error' : 'completed',
            isError,
          },
          ...{
            durationMs: this.#chance.below(9000),
            resultBytes: this.#chance.below(40_000),
            resultTokens: this.#chance.below(10_000),
          },
          imageCount: 0,
          truncated: null,
        })
      }
      const counts = {
        inputTokens: this.#chance.below(4000),
        outputTokens: this.#chance.below(1500),
        cacheReadTokens: this.#chance.below(90_000),
        cacheWriteTokens: this.#chance.below(3000),
      }
      tokens += Object.values(counts).reduce((sum, count) => sum + count)
      const isCli = source.backend === 'claude-cli'
      const usage = {
        planId: this.planId,
        turnId,
        ...counts,
        reasoningTokens: null,
        usageKind: 'turn',
        inputCacheBasis: 'excludes_cache',
        ...{
          costAmount: this.#chance.below(9_000_000) / 1e8,
          costCurrency: 'USD',
          costSource: isCli ? 'reported' : 'calculated',
        },
        measurementAvailability: 'complete',
      }
      const detail = { ...usage, usageKind: 'request', aggregationBasis: 'alternative' }
      if (isCli) record('model_usage', 'model_usage', { ...detail, sourceId: `msg_${this.#chance.uuid()}` })
      record('model_usage', 'model_usage', { ...usage, aggregationBasis: 'turn', sourceId: `usage_${turn}` })
      const totalLatencyMs = this.#chance.below(30_000)
      record('execution', 'response_latency', {
        turnId,
        requestStartedAt: this.#time - totalLatencyMs,
        completedAt: this.#time,
        totalLatencyMs,
        ...{
          firstResponseLatencyMs: 600,
          firstVisibleTextLatencyMs: 850,
          basis: 'backend_turn',
          availability: 'complete',
        },
      })
    }
    if (this.#chance.below(100) === 0) return
    this.tokens += tokens
    const coverage = { tools: 'complete', usage: 'complete', context: 'unavailable' }
    record('execution', 'execution_finished', { outcome: 'succeeded', reason: 'completed', callCount, coverage })
  }

  #command(): void {
    const commandId = `cmd_${this.#chance.uuid()}`
    const command = this.#chance.pick(['help', 'model', 'load-plan', 'review'])
    const record = this.#recorder(commandId, { commandId, command, kind: 'builtin', sourceSurface: 'tui' })
    record('command', 'command_started', { phase: 'start' })
    record('command', 'command_finished', {
      phase: 'finish',
      outcome: 'succeeded',
      durationMs: this.#chance.below(3000),
    })
  }

  #delivery(): void {
    const links = {
      planId: this.planId ?? this.#chance.uuid(),
      attemptId: this.#chance.uuid(),
      planKind: 'PLANNED_CHANGE',
      outcome: 'succeeded',
    }
    this.planId = undefined
    const steps = ['implementation_finished', 'validation_attempt', 'repair_round', 'publication_confirmed']
    const count = this.#shape.publishesMost ? (this.#chance.below(30) ? 4 : 2) : 2 + this.#chance.below(3)
    for (const event of steps.slice(0, count)) {
      const operationId = this.#chance.uuid()
      const eventId = `${event}:${operationId}`
      this.#recorder(createHash('sha256').update(eventId).digest('hex'), links)('recovery', event, {
        eventId,
        operationId,
      })
    }
  }

  #recorder(recorderId: string, context: Fields): (category: string, event: string, fields: Fields) => void {
    let seq = 0
    return (category, event, fields) => {
      this.#time += this.#chance.below(1000)
      const head = {
        v: 2,
        ts: new Date(this.#time).toISOString(),
        eventId: this.#chance.uuid(),
        recorderId,
        seq: seq++,
      }
      this.#write(Object.assign(head, { event, category }, context, fields, this.#always))
    }
  }

  #write(row: Fields): void {
    this.#pending.push(`${JSON.stringify(row)}\n`)
    this.rows++
  }
}
