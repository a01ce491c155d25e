import type { Cipher } from '../../protocol/encryption.ts'
import { hasCode } from '../../protocol/errors.ts'
import type { SpaceClient } from '../../protocol/plans/client.ts'
import { eraOf } from '../../protocol/plans/eras.ts'
import { decryptLinks, type LabelledLink } from '../../protocol/plans/labelled-links.ts'
import type { PlanLink } from '../../protocol/plans/link.ts'
import type { Changes, Participant, Space } from '../../protocol/plans/replies.ts'
import { type DecryptedComment, decryptComment } from '../../protocol/review/comment.ts'
import { buildThreads, type Thread } from '../../protocol/review/threads.ts'
import { Observable } from './store.ts'

/** A space as this link sees it, decrypted. */
export class OpenSpace extends Observable {
  readonly link: PlanLink
  readonly client: SpaceClient
  readonly cipher: Cipher
  readonly comments = new Map<string, DecryptedComment>()
  /** A thread stays the same object until one of its comments changes, so that its card need not render again. */
  threads: Thread[] = []
  links: LabelledLink[] = []
  participants: Participant[] = []
  summary!: Space
  /** The id of the link that this page was opened with. */
  linkId = ''
  version = 0
  isOffline = false
  /** Why this link no longer works. */
  ended: unknown
  #syncing: Promise<void> = Promise.resolve()
  #isSyncQueued = false

  constructor(link: PlanLink, client: SpaceClient, cipher: Cipher) {
    super()
    this.link = link
    this.client = client
    this.cipher = cipher
  }

  get isMaintainer(): boolean {
    return this.linkWithId(this.linkId)?.scope === 'maintainer'
  }

  get isReadOnly(): boolean {
    return this.linkWithId(this.linkId)?.scope === 'readonly'
  }

  /** Whether this link can comment now. */
  get isOpen(): boolean {
    return this.summary.status === 'open' && !this.isReadOnly
  }

  linkWithId(linkId: string | undefined): LabelledLink | undefined {
    return this.links.find(({ id }) => id === linkId)
  }

  /** Resolves once every change from before this call has been fetched, or the server is known to be away. Never rejects. */
  sync(): Promise<void> {
    if (this.#isSyncQueued) return this.#syncing
    this.#isSyncQueued = true
    this.#syncing = this.#syncing.then(async () => {
      this.#isSyncQueued = false
      try {
        await this.apply(await this.client.changes(this.version))
      } catch (error) {
        if (hasCode(error, 'forbidden', 'not_found', 'sign_in_required')) this.ended = error
        this.isOffline = true
        this.notify()
      }
    })
    return this.#syncing
  }

  /** Makes a change and shows it, without waiting for the stream to tell of it. */
  async change<T>(work: (client: SpaceClient) => Promise<T>): Promise<T> {
    try {
      const result = await work(this.client)
      await this.sync()
      return result
    } catch (error) {
      // The cause may be a change that the page has not seen yet, such as a close or a revocation.
      void this.sync()
      throw error
    }
  }

  async apply(changes: Changes): Promise<void> {
    // The server was restored: comments and revisions that this page shows may be gone. Drafts outlast a reload.
    if (this.version > 0 && eraOf(changes.version) !== eraOf(this.version)) return location.reload()
    if (changes.version === this.version && !this.isOffline) return
    const [links, comments] = await Promise.all([
      decryptLinks(this.cipher, changes.links),
      Promise.all(changes.comments.map((comment) => decryptComment(this.cipher, comment))),
    ])
    for (const comment of comments) this.comments.set(comment.id, comment)
    for (const id of changes.deletedCommentIds) this.comments.delete(id)
    const known = new Map(this.threads.map((thread) => [thread.id, thread]))
    this.threads = buildThreads(this.comments.values()).map((thread) => {
      const old = known.get(thread.id)
      return old && isSame(old, thread) ? old : thread
    })
    // Every comment shows its link, so a new array would render all of them again.
    if (JSON.stringify(links) !== JSON.stringify(this.links)) this.links = links
    this.linkId = changes.linkId
    this.participants = changes.participants
    this.summary = changes.space
    this.version = changes.version
    this.isOffline = false
    this.notify()
  }
}

function isSame(a: Thread, b: Thread): boolean {
  return (
    a.first === b.first &&
    a.replies.length === b.replies.length &&
    a.replies.every((reply, index) => reply === b.replies[index])
  )
}
