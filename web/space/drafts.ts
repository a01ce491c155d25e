import { type Cipher, randomId } from '../../protocol/encryption.ts'
import type { Subject } from '../../protocol/review/compose.ts'
import { recallKeys, remember } from '../ui/storage.ts'
import { recallDecrypted } from './recall-decrypted.ts'
import { Observable } from './store.ts'

export interface Draft {
  id: string
  subject: Subject
  text: string
  /** The thread that it is written in, if any. */
  threadId?: string
  /** The comment that it will replace, if any. */
  editOf?: string
  /** Set before the first try to post it, so that a second try cannot make a second comment. */
  requestId?: string
}

/** What has been typed and not posted. It is stored at each keystroke, encrypted like the Plan that it quotes. */
export class Drafts extends Observable {
  all: Draft[] = []
  /** The draft that should take the focus when it is next rendered. */
  focused: { id: string } | undefined
  readonly #prefix: string
  readonly #cipher: Cipher
  /** Drafts in which nothing has been typed. They are not stored, and opening another draft removes them. */
  readonly #untouched = new WeakSet<Draft>()
  /** The ids of the drafts that the browser would not store, because its storage is full or off. */
  readonly #unstored = new Set<string>()
  #storing: Promise<unknown> = Promise.resolve()

  constructor(spaceId: string, cipher: Cipher) {
    super()
    this.#prefix = `draft:${spaceId}:`
    this.#cipher = cipher
  }

  async restore(): Promise<void> {
    addEventListener('beforeunload', (event) => this.#unstored.size > 0 && event.preventDefault())
    addEventListener('storage', ({ key }) => {
      const draft = this.all.find(({ id }) => key?.endsWith(this.#prefix + id))
      if (draft) this.#storing = this.#storing.then(() => this.#follow(draft))
    })
    const stored = await Promise.all(recallKeys(this.#prefix).map((key) => recallDecrypted<Draft>(this.#cipher, key)))
    this.all = stored.flatMap((draft) => draft ?? [])
  }

  /** Opens a draft, or goes back to the one that is about the same thing. */
  open(start: Omit<Draft, 'id'>): void {
    let draft = this.all.find((other) => topicOf(other) === topicOf(start))
    if (!draft) {
      draft = { ...start, id: randomId() }
      this.all = [draft, ...this.all.filter((other) => !this.#untouched.has(other))]
      this.#untouched.add(draft)
    }
    this.focused = { id: draft.id }
    this.notify()
  }

  /** Stores a change without notifying, so that a keystroke does not render the whole page again. */
  update(draft: Draft, change: Partial<Draft>): Promise<unknown> {
    Object.assign(draft, change)
    this.#untouched.delete(draft)
    return this.#store(draft.id, this.#cipher.encrypt(draft))
  }

  isUntouched(draft: Draft): boolean {
    return this.#untouched.has(draft)
  }

  remove(draft: Draft): void {
    this.all = this.all.filter((other) => other !== draft)
    void this.#store(draft.id, undefined)
    this.notify()
  }

  /** Takes over what another tab did to a draft. A stale copy would overwrite newer words, or be posted again. */
  async #follow(draft: Draft): Promise<void> {
    const stored = await recallDecrypted<Draft>(this.#cipher, this.#prefix + draft.id)
    if (stored) Object.assign(draft, stored)
    else this.all = this.all.filter((other) => other !== draft)
    this.notify()
  }

  #store(id: string, ciphertext: Promise<string> | undefined): Promise<unknown> {
    this.#storing = this.#storing.then(async () => {
      const isStored = remember(this.#prefix + id, await ciphertext)
      if (isStored || !ciphertext) this.#unstored.delete(id)
      else this.#unstored.add(id)
    })
    return this.#storing
  }
}

function topicOf({ subject, threadId, editOf }: Omit<Draft, 'id'>): string {
  const { seenRevision, position, anchor, suggestion, verdict } = subject
  return editOf ?? threadId ?? JSON.stringify([seenRevision, position, anchor?.blockId, Boolean(suggestion), verdict])
}
