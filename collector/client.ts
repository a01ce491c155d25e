import { brotliCompressSync, constants } from 'node:zlib'
import type * as v from 'valibot'
import { Failure, hasCode, Refusal } from '../protocol/errors.ts'
import { readReply, type Transport } from '../protocol/plans/client.ts'
import { type Connect, Connected } from '../protocol/team/connect.ts'
import { protocolHeader, protocols } from '../protocol/usage/agreement.ts'
import type { PackedRows } from '../protocol/usage/packed-rows.ts'
import {
  type DeviceStatus,
  type Forget,
  Forgotten,
  StatusReply,
  type Upload,
  Uploaded,
} from '../protocol/usage/uploads.ts'

/** Calls the server's collector routes. All but `connect` need the token. */
export class CollectorClient {
  readonly #send: Transport
  readonly #server: string
  readonly #token: string | undefined

  constructor(send: Transport, { server, token }: { server: string; token?: string }) {
    this.#send = send
    this.#server = server
    this.#token = token
  }

  connect(request: v.InferInput<typeof Connect>): Promise<Connected> {
    return this.#post('connect', JSON.stringify(request), Connected)
  }

  upload(packed: Packed): Promise<Uploaded> {
    return this.#post('uploads', packed, Uploaded)
  }

  status(request: DeviceStatus): Promise<StatusReply> {
    return this.#post('status', JSON.stringify(request), StatusReply)
  }

  forget(request: Forget): Promise<Forgotten> {
    return this.#post('forget', JSON.stringify(request), Forgotten)
  }

  async #post<T>(route: string, body: string | Packed, schema: v.GenericSchema<unknown, T>): Promise<T> {
    const headers = {
      'content-type': 'application/json',
      [protocolHeader]: String(protocols.newest),
      ...(typeof body !== 'string' && { 'content-encoding': 'br' }),
      ...(this.#token && { authorization: `Bearer ${this.#token}` }),
    }
    const response = await this.#send(`${this.#server}/api/collector/${route}`, { method: 'POST', headers, body })
    return readReply(this.#server, response, schema).catch((error) => {
      if (response.status !== 429) throw error
      const seconds = Number(response.headers.get('retry-after')) || undefined
      throw new Refusal('rate_limited', `${this.#server} asks this laptop to slow down.`, seconds)
    })
  }
}

export type Packed = Buffer<ArrayBuffer>

/** Packing is apart from sending, so that one upload can be packed while the server stores the one before. */
export function pack(head: Omit<Upload, 'layouts' | 'rows'>, rows: PackedRows): Packed {
  const upload = JSON.stringify({ ...head, ...rows })
  return brotliCompressSync(upload, { params: { [constants.BROTLI_PARAM_QUALITY]: 1 } })
}

export function serverLosesRows(): Failure {
  return new Failure('unavailable', 'The server keeps losing rows that it has accepted.')
}

/** Whether trying again can help. A proxy or a hotel's network may answer anything while the server is away. */
export function isTransient(error: unknown): boolean {
  const codes = ['unreachable', 'unavailable', 'rate_limited', 'request_timeout', 'storage_full', 'not_a_plan_server']
  return hasCode(error, ...codes)
}

// These failures would meet every other project too. `conflict` means that the server speaks another protocol.
const failuresOfTheLaptop = ['unauthorized', 'conflict', 'bad_state']

/** Whether the failure concerns only what was being sent, so that the rest can go on. */
export function isLimitedFailure(error: unknown): error is Failure {
  return error instanceof Failure && !isTransient(error) && !hasCode(error, ...failuresOfTheLaptop)
}
