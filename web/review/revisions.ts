import type { Cipher } from '../../protocol/encryption.ts'
import { digest } from '../../protocol/hashes.ts'
import type { SpaceClient } from '../../protocol/plans/client.ts'
import { decryptPlan, type PlanPayload } from '../../protocol/plans/payload.ts'
import type { Revision } from '../../protocol/plans/replies.ts'
import { isPlain, type PlanDocument, parseDocument } from '../../protocol/review/document.ts'
import { loadModule } from '../ui/transport.ts'
import type { RichText } from './rich/rich-text.ts'

export interface OpenRevision {
  number: number
  createdAt: string
  payload: PlanPayload
  document: PlanDocument
  /** Only wld sends a revision without a preface. */
  isFromWld: boolean
  /** The hash of its ciphertext, which a verdict on this revision must name. */
  hash(): string
}

/** Fetches, decrypts and parses each revision once. */
export class Revisions {
  /** Set once a revision that needs it has been opened. */
  rich?: RichText
  readonly #client: SpaceClient
  readonly #cipher: Cipher
  readonly #opened = new Map<number, Promise<OpenRevision>>()

  constructor(client: SpaceClient, cipher: Cipher) {
    this.#client = client
    this.#cipher = cipher
  }

  get(number: number): Promise<OpenRevision> {
    return this.#opened.get(number) ?? this.#keep(number, this.#client.revision(number))
  }

  adopt(revision: Revision): Promise<OpenRevision> {
    return this.#keep(revision.revision, Promise.resolve(revision))
  }

  async #parse(body: string): Promise<PlanDocument> {
    if (isPlain(body)) return parseDocument(body)
    const { RichText } = await loadModule(() => import('./rich/rich-text.ts'))
    this.rich ??= new RichText({ client: this.#client, cipher: this.#cipher })
    return this.rich.parse(body)
  }

  #keep(number: number, fetching: Promise<Revision>): Promise<OpenRevision> {
    const opening = fetching.then(async ({ createdAt, payloadCiphertext }) => {
      const payload = await decryptPlan(this.#cipher, payloadCiphertext)
      let hash: string | undefined
      const document = await this.#parse(payload.body)
      const isFromWld = payload.preface === undefined
      return { number, createdAt, payload, document, isFromWld, hash: () => (hash ??= digest(payloadCiphertext)) }
    })
    this.#opened.set(number, opening)
    // A failed fetch can be tried again.
    fetching.catch(() => this.#opened.delete(number))
    return opening
  }
}
