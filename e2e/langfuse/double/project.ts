import { randomUUID } from 'node:crypto'
import type { StoredSpan } from './ingest.ts'

/** One Langfuse project: its keys, its ingestion queue and what can be read. */
export class Project {
  readonly id = `project-${randomUUID().slice(0, 8)}`
  readonly publicKey = `pk-lf-${randomUUID()}`
  readonly secretKey = `sk-lf-${randomUUID()}`
  readonly name: string
  readonly #mergesResends: boolean
  readonly #readable = new Map<string, StoredSpan[]>()
  readonly #queue: { dueAt: number; span: StoredSpan }[] = []

  constructor(name: string, version: 3 | 4) {
    this.name = name
    this.#mergesResends = version === 3
  }

  get credentials(): { publicKey: string; secretKey: string } {
    return { publicKey: this.publicKey, secretKey: this.secretKey }
  }

  /** Every span held, readable yet or not. On v4 a resend is there twice. */
  get spans(): StoredSpan[] {
    return [...this.readable(), ...this.#queue.map(({ span }) => span)]
  }

  get tokens(): number {
    return this.spans.reduce((sum, span) => sum + (span.usageDetails.total ?? 0), 0)
  }

  readable(ids?: string[]): StoredSpan[] {
    return ids ? [...new Set(ids)].flatMap((id) => this.#readable.get(id) ?? []) : [...this.#readable.values()].flat()
  }

  enqueue(spans: StoredSpan[], dueAt: number): void {
    for (const span of spans) this.#queue.push({ dueAt, span })
  }

  work(now: number, atMost = Number.POSITIVE_INFINITY): void {
    const due = this.#queue.findLastIndex(({ dueAt }) => dueAt <= now) + 1
    for (const { span } of this.#queue.splice(0, Math.min(due, atMost))) {
      const kept = this.readable([span.id]).filter((old) => !(this.#mergesResends && isSameRecord(old, span)))
      this.#readable.set(span.id, [...kept, span])
    }
  }
}

function isSameRecord(a: StoredSpan, b: StoredSpan): boolean {
  return a.type === b.type && a.startTime.slice(0, 10) === b.startTime.slice(0, 10)
}
