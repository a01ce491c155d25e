import { randomSecret } from '../../protocol/encryption.ts'
import { authorSecretFor, secretHash } from '../../protocol/hashes.ts'
import type { Comment } from '../../protocol/plans/replies.ts'
import { recall, remember } from '../ui/storage.ts'
import { Observable } from './store.ts'
import { visitor } from './visitor.tsx'

/** Who is writing in this browser. */
export class BrowserIdentity extends Observable {
  /** The secret differs for each space, so that the server cannot tell that two Plans have a reviewer in common. */
  readonly secret: string
  /** The `authorId` of this browser's comments. */
  readonly id: string
  name = recall('name') ?? ''
  /** False until the user has typed a name or posted with the one that was offered. */
  hasOwnName = this.name.trim() !== ''

  constructor(spaceId: string) {
    super()
    const browserSecret = recall('author') ?? randomSecret()
    remember('author', browserSecret)
    this.secret = authorSecretFor(browserSecret, spaceId)
    this.id = secretHash(this.secret)
  }

  /** The name that the next comment will carry. */
  get signature(): string {
    return visitor.person?.name ?? this.name
  }

  wrote({ person, authorId }: Comment): boolean {
    return person ? person.id === visitor.person?.id : authorId === this.id
  }

  rename(name: string): void {
    this.name = name
    this.hasOwnName = name.trim() !== ''
    remember('name', name)
    this.notify()
  }
}
