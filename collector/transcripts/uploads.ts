// Gathers rows by checkout, and uploads one checkout's while the files are read on.
import { hash } from 'node:crypto'
import { setImmediate as letOthersRun } from 'node:timers/promises'
import type { Found } from '../../agents/transcripts/format.ts'
import type { FileLine } from '../../agents/usage-source.ts'
import { entryOf } from '../../protocol/maps.ts'
import { type PackedRows, RowPacker } from '../../protocol/usage/packed-rows.ts'
import { mergeCopies } from '../../protocol/usage/transcript-rows.ts'
import { type SourceName, uploadLimits } from '../../protocol/usage/uploads.ts'

/** Each upload costs the server a commit, so reading gets this far ahead before it sends. */
const minRows = 2500
/** Reading waits for the server at this many rows, which bounds memory. */
const maxWaitingRows = 15_000

export interface UploadBatch {
  checkout: string
  rows: Found[]
  damagedLines: FileLine[]
}

export class Uploads {
  readonly #upload: (batch: UploadBatch) => Promise<void>
  readonly #waiting = new Map<string, { rows: Map<string, Found>; damagedLines: FileLine[] }>()
  #waitingRows = 0
  /** It stays set after a failure, so that the next wait for it rejects. */
  #underWay: Promise<void> | undefined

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

  /** Starts an upload if one is worth it and none is under way. */
  async keepUp(): Promise<void> {
    const isFull = this.#waitingRows >= maxWaitingRows
    await (isFull ? this.#underWay : letOthersRun())
    if (!this.#underWay) this.#startLargest(isFull ? 1 : minRows)
  }

  /** Resolves once the server has stored every row that was added. */
  async flush(): Promise<void> {
    do {
      await this.#underWay
      this.#startLargest(1)
    } while (this.#underWay)
  }

  /** Resolves once no upload is under way, however it ended. */
  async settle(): Promise<void> {
    await this.#underWay?.catch(() => {})
  }

  #startLargest(atLeast: number): void {
    const [largest] = [...this.#waiting].sort(([, a], [, b]) => b.rows.size - a.rows.size)
    if (!largest || largest[1].rows.size < atLeast) return
    const [checkout, waiting] = largest
    const rows = [...waiting.rows.values()].slice(0, uploadLimits.rows)
    if (rows.length === waiting.rows.size) this.#waiting.delete(checkout)
    else for (const { identity } of rows) waiting.rows.delete(identity)
    this.#waitingRows -= rows.length
    this.#underWay = this.#upload({ checkout, rows, damagedLines: waiting.damagedLines.splice(0) }).then(() => {
      this.#underWay = undefined
    })
    this.#underWay.catch(() => {})
  }
}

/** Applies the allow-list, and numbers the rows on from `afterLine`. */
export function packRows(source: SourceName, rows: Found[], afterLine: number): PackedRows {
  const idOf = (identity: string): string => hash('sha256', `${source} ${identity}`).slice(0, 32)
  const packer = new RowPacker()
  for (const [index, row] of rows.entries()) {
    const ids = {
      v: 'transcript',
      eventId: idOf(row.identity),
      formerId: row.formerIdentity && idOf(row.formerIdentity),
    }
    packer.add(Object.assign(row, ids), afterLine + index + 1)
  }
  return packer.packed
}
