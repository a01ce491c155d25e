// Gathers rows by checkout, and uploads them while the files are read on.
import { hash } from 'node:crypto'
import { setImmediate as letOthersRun } from 'node:timers/promises'
import type { Found } from '../../agents/transcripts/format.ts'
import type { FileLine } from '../../agents/usage-source.ts'
import { entryOf } from '../../protocol/maps.ts'
import { type PackedRows, RowPacker } from '../../protocol/usage/packed-rows.ts'
import { mergeCopies } from '../../protocol/usage/transcript-rows.ts'
import { type SourceName, uploadLimits } from '../../protocol/usage/uploads.ts'

/** Each upload costs the server a commit, so reading gets this far ahead before it sends. */
const minRows = 1000
/** Reading waits for the server at this many rows, which bounds memory. */
const maxWaitingRows = 15_000
/** While the database stores one upload, the server checks and adds up the other. */
const uploadsAtOnce = 2

export interface UploadBatch {
  checkout: string
  rows: Found[]
  damagedLines: FileLine[]
}

export class Uploads {
  readonly #upload: (batch: UploadBatch) => Promise<void>
  readonly #waiting = new Map<string, { rows: Map<string, Found>; damagedLines: FileLine[] }>()
  #waitingRows = 0
  /** By checkout, because one checkout's uploads take turns. A failed one stays, so that the next wait rejects. */
  readonly #underWay = new Map<string, Promise<void>>()

  constructor(upload: (batch: UploadBatch) => Promise<void>) {
    this.#upload = upload
  }

  /** The copies of a row that wait together are merged here, which spares the server most revisions. */
  add(checkout: string, row: Found, damaged?: FileLine): void {
    const { rows, damagedLines } = entryOf(this.#waiting, checkout, () => ({ rows: new Map(), damagedLines: [] }))
    const known = rows.get(row.identity)
    rows.set(row.identity, known ? mergeCopies(known, row) : row)
    if (known) return
    this.#waitingRows += 1
    if (damaged) damagedLines.push(damaged)
  }

  /** Starts the uploads that are worth it, and waits for the server if too many rows do. */
  async keepUp(): Promise<void> {
    await letOthersRun()
    if (this.#waitingRows < maxWaitingRows) this.#startLargest(minRows)
    else await this.#sendUntil(() => this.#waitingRows < maxWaitingRows)
  }

  /** Resolves once the server has stored every row that was added. */
  flush(): Promise<void> {
    return this.#sendUntil(() => this.#underWay.size === 0)
  }

  /** Resolves once no upload is under way, however they ended. */
  async settle(): Promise<void> {
    await Promise.allSettled(this.#underWay.values())
  }

  async #sendUntil(isDone: () => boolean): Promise<void> {
    for (this.#startLargest(1); !isDone(); this.#startLargest(1)) await Promise.race(this.#underWay.values())
  }

  #startLargest(atLeast: number): void {
    const room = uploadsAtOnce - this.#underWay.size
    const ready = [...this.#waiting].filter(
      ([checkout, { rows }]) => rows.size >= atLeast && !this.#underWay.has(checkout),
    )
    for (const [checkout, waiting] of ready.sort(([, a], [, b]) => b.rows.size - a.rows.size).slice(0, room)) {
      const rows = [...waiting.rows.values()].slice(0, uploadLimits.rows)
      if (rows.length === waiting.rows.size) this.#waiting.delete(checkout)
      else for (const { identity } of rows) waiting.rows.delete(identity)
      this.#waitingRows -= rows.length
      const batch = { checkout, rows, damagedLines: waiting.damagedLines.splice(0) }
      const upload = this.#upload(batch).then(() => void this.#underWay.delete(checkout))
      upload.catch(() => {})
      this.#underWay.set(checkout, upload)
    }
  }
}

/** Applies the allow-list, and numbers the rows on from `afterLine`. */
export function packRows(source: SourceName, rows: Found[], afterLine: number): PackedRows {
  const idOf = (identity: string): string => hash('sha256', `${source} ${identity}`).slice(0, 32)
  const packer = new RowPacker()
  for (const [index, row] of rows.entries()) {
    // Spreading the row into a new object would take longer than all the rest.
    const ids = {
      v: 'transcript',
      eventId: idOf(row.identity),
      formerId: row.formerIdentity && idOf(row.formerIdentity),
    }
    packer.add(Object.assign(row, ids), afterLine + index + 1)
  }
  return packer.packed
}
