import { type Cipher, randomId } from '../../protocol/encryption.ts'
import type { Subject } from '../../protocol/review/compose.ts'
import { recall, recallKeys, remember } from '../ui/storage.ts'
import { Store } from './store.ts'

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
export class Drafts extends Store {
  all: Draft[] = []
  /** The one that was opened last in this tab. */
  focused: { id: string } | undefined
  readonly #prefix: string
  readonly #cipher: Cipher
  /** Those that nothing was typed in. They are not stored, and give way to the next. */
  readonly #untouched = new WeakSet<Draft>()
  /** The ids of those that the browser would not store, because its storage is full or off. */
  readonly #unkept = new Set<string>()
  #storing: Promise<unknown> = Promise.resolve()

  constructor(spaceId: string, cipher: Cipher) {
    super()
    this.#prefix = `draft:${spaceId}:`
    this.#cipher = cipher
  }

  async restore(): Promise<void> {
    addEventListener('beforeunload', (event) => this.#unkept.size > 0 && event.preventDefault())
    addEventListener('storage', ({ key }) => {
      const draft = this.all.find(({ id }) => key?.endsWith(this.#prefix + id))
      if (draft) this.#storing = this.#storing.then(() => this.#follow(draft))
    })
    const stored = await Promise.all(recallKeys(this.#prefix).map((key) => this.#read(key)))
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

  /** Tells no listener: a keystroke must not cost a render of the page. */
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
    const stored = await this.#read(this.#prefix + draft.id)
    if (stored) Object.assign(draft, stored)
    else this.all = this.all.filter((other) => other !== draft)
    this.notify()
  }

  #read(key: string): Promise<Draft | undefined> {
    return this.#cipher.decrypt(recall(key) ?? '').catch(() => undefined) as Promise<Draft | undefined>
  }

  #store(id: string, ciphertext: Promise<string> | undefined): Promise<unknown> {
    this.#storing = this.#storing.then(async () => {
      const isKept = remember(this.#prefix + id, await ciphertext)
      if (isKept || !ciphertext) this.#unkept.delete(id)
      else this.#unkept.add(id)
    })
    return this.#storing
  }
}

function topicOf({ subject, threadId, editOf }: Omit<Draft, 'id'>): string {
  const { seenRevision, position, anchor, suggestion, verdict } = subject
  return editOf ?? threadId ?? JSON.stringify([seenRevision, position, anchor?.blockId, Boolean(suggestion), verdict])
}
